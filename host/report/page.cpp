#include "report/page.h"

#include "record/json.h"

namespace ptxrun::report {

std::string render_page(const record::Record& record) {
  constexpr std::string_view kSlot = "{{record}}";
  const std::string_view shell = page_template();
  const size_t slot = shell.find(kSlot);
  std::string page(kPageStart);
  page += shell.substr(0, slot);
  // JSON has a '<' only in a string. Without one, no text can end the element that holds the record.
  for (const char character : record::to_json(record)) {
    if (character == '<') {
      page += "\\u003c";
    } else {
      page += character;
    }
  }
  page += shell.substr(slot + kSlot.size());
  return page;
}

}  // namespace ptxrun::report
