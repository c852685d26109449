"""Perfetto's trace processor, in the WebAssembly build that its own viewer uses, run in a browser's worker."""

APPEND, FINALIZE, QUERY = 1, 2, 3

START = """(async (script) => {
  const channel = new MessageChannel();
  const engine = new Worker(script);
  engine.postMessage(channel.port1, [channel.port1]);
  window.ask = (bytes) => new Promise((resolve, reject) => {
    engine.onerror = reject;
    channel.port2.onmessage = (event) => resolve([...event.data]);
    channel.port2.postMessage(new Uint8Array(bytes));
  });
})"""


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """A Protocol Buffers field that holds an integer or bytes."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def fields(message):
    """The last value of each field in a message of integers and bytes."""
    found, at = {}, 0

    def integer():
        nonlocal at
        at += 1
        byte = message[at - 1]
        return byte if byte < 128 else byte & 127 | integer() << 7

    while at < len(message):
        tag, value = integer(), integer()
        if tag & 7 == 2:
            value, at = message[at : at + value], at + value
        found[tag >> 3] = value
    return found


class TraceProcessor:
    """The numbers of the fields are those of Perfetto's trace_processor.proto."""

    def __init__(self, browser, engine, trace):
        self.browser = browser
        self.requests = 0
        browser.evaluate(f"{START}({engine.as_uri()!r})")
        assert 2 not in fields(self.request(APPEND, field(101, trace.read_bytes()))[201])
        self.request(FINALIZE)

    def request(self, method, arguments=b""):
        message = field(1, field(1, self.requests) + field(2, method) + arguments)
        self.requests += 1
        return fields(fields(bytes(self.browser.evaluate(f"ask({list(message)})")))[1])

    def strings(self, sql):
        """The cells of a small result that has only text."""
        result = fields(self.request(QUERY, field(103, field(1, sql.encode())))[203])
        assert not result.get(2), result[2]
        return fields(result[3]).get(5, b"").decode().split("\0")[:-1]
