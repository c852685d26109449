#include <algorithm>
#include <unordered_map>

#include "sim/isa/families.h"
#include "sim/lower/code.h"

// A product is fused if all its uses are sums or differences in its own segment. Of two, the first operand wins.
namespace ptxrun::sim {
namespace {

struct Product {
  struct Use {
    size_t step;
    size_t operand;
  };

  size_t step = 0;
  std::vector<Use> uses;
  bool is_needed = false;  // Something wants the rounded value.
  bool factors_change = false;
};

class ProductFinder {
 public:
  explicit ProductFinder(const CodeSegment& segment) : segment_(segment) {}

  std::vector<Product> find(const std::vector<std::vector<uint32_t>>& exposed) && {
    for (size_t index = 0; index <= segment_.steps.size(); ++index) {
      const Step& step = index < segment_.steps.size() ? segment_.steps[index] : segment_.exit;
      note_reads(step, index);
      note_writes(step, index);
    }
    for (const auto& [reg, product] : held_) products_[product].is_needed |= !exposed[reg].empty();
    return std::move(products_);
  }

 private:
  void note_reads(const Step& step, size_t index) {
    for (size_t operand = 0; operand < step.sources.size(); ++operand) {
      const auto held = held_.find(step.sources[operand].index);
      if (!step.sources[operand].is_virtual || held == held_.end()) continue;
      Product& product = products_[held->second];
      const bool adds = step.fusable == Fusable::sum || step.fusable == Fusable::difference;
      product.is_needed |= !adds || step.sources[0] == step.sources[1];
      product.uses.push_back({index, operand});
      for (const Value& factor : segment_.steps[product.step].sources) {
        const auto written = written_at_.find(factor.index);
        product.factors_change |= factor.is_virtual && written != written_at_.end() && written->second >= product.step;
      }
    }
  }

  void note_writes(const Step& step, size_t index) {
    for (const Value& result : step.results) {
      if (!result.is_virtual) continue;
      written_at_[result.index] = index;
      if (const auto held = held_.extract(result.index); held && step.guard) products_[held.mapped()].is_needed = true;
    }
    if (step.fusable != Fusable::product || step.guard) return;
    held_[step.results[0].index] = products_.size();
    products_.push_back({.step = index});
  }

  const CodeSegment& segment_;
  std::vector<Product> products_;
  std::unordered_map<uint32_t, size_t> held_;  // The product that each register holds.
  std::unordered_map<uint32_t, size_t> written_at_;
};

void fuse(Code& code, CodeSegment& segment, const Product& product) {
  Step& multiply = segment.steps[product.step];
  const File file = multiply.results[0].file;
  std::vector<Value> factors = multiply.sources;
  multiply.op.run = nullptr;
  if (product.factors_change) {
    factors = {code.add_register(file, true), code.add_register(file, true)};
    multiply.results = factors;
    multiply.op.run = copy_pair_handler(file);
  }
  for (const auto& [index, operand] : product.uses) {
    Step& step = segment.steps[index];
    const bool subtracts = step.fusable == Fusable::difference;
    step.op.run = fused_handler(file, subtracts && operand == 1, subtracts && operand == 0);
    step.sources = {factors[0], factors[1], step.sources[1 - operand]};
  }
}

}  // namespace

void contract(Code& code) {
  const auto exposed = exposed_reads(code);
  for (CodeSegment& segment : code.segments) {
    std::vector<Product> products = ProductFinder(segment).find(exposed);
    std::erase_if(products, [](const Product& product) { return product.is_needed; });
    std::vector<bool> first_is_product(segment.steps.size());
    for (const Product& product : products) {
      for (const Product::Use& use : product.uses) {
        if (use.operand == 0) first_is_product[use.step] = true;
      }
    }
    const auto loses = [&](const Product::Use& use) { return use.operand == 1 && first_is_product[use.step]; };
    for (const Product& product : products) {
      if (std::ranges::none_of(product.uses, loses)) fuse(code, segment, product);
    }
    std::erase_if(segment.steps, [](const Step& step) { return step.op.run == nullptr; });
  }
}

}  // namespace ptxrun::sim
