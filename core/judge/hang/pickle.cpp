#include "judge/hang/pickle.hpp"

#include <span>

#include <fmt/format.h>

#include "fabricgate/json.hpp"

namespace fabricgate::judge {
namespace {

using Container = Pickle::Container;
using Value = Pickle::Value;

constexpr int deepest_pickle = 32;
constexpr std::uint64_t bytes_per_opcode = 8;

// The names are those of Python's pickletools.
enum class Opcode : unsigned char {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  memoize = 0x94,
  frame = 0x95,
};

class Unpickler {
 public:
  Unpickler(std::string_view bytes, std::pmr::memory_resource& memory)
      : rest_(bytes), size_(bytes.size()), memory_(&memory) {}

  Value read(const std::string& source) {
    Budget opcodes(source, {Pickle::largest.value() / bytes_per_opcode, "pickle opcodes"});
    for (auto opcode = next_opcode(); opcode != Opcode::stop; opcode = next_opcode()) {
      opcodes.spend(1);
      step(opcode);
    }
    require(stack_.size() == 1 && marks_.empty());
    return stack_.back();
  }

 private:
  Opcode next_opcode() { return static_cast<Opcode>(take(1).front()); }

  void step(Opcode opcode) {
    switch (opcode) {
      case Opcode::binget:
        return recall(number(1));
      case Opcode::long_binget:
        return recall(number(4));
      case Opcode::binput:
        return remember(number(1));
      case Opcode::long_binput:
        return remember(number(4));
      case Opcode::memoize:
        return remember(memo_.size());
      case Opcode::mark:
        return marks_.push_back(stack_.size());
      case Opcode::none:
        return push({});
      case Opcode::newtrue:
        return push(std::int64_t{1});
      case Opcode::newfalse:
        return push(std::int64_t{0});
      case Opcode::binint1:
        return push(static_cast<std::int64_t>(number(1)));
      case Opcode::binint2:
        return push(static_cast<std::int64_t>(number(2)));
      case Opcode::binint:
        return push(signed_number(4));
      case Opcode::long1:
        return push(signed_number(number(1)));
      case Opcode::binfloat:
        take(8);
        return push({});
      case Opcode::binunicode:
        return push(take(number(4)));
      case Opcode::short_binunicode:
        return push(take(number(1)));
      case Opcode::empty_list:
        return push(make(false));
      case Opcode::empty_dict:
        return push(make(true));
      case Opcode::empty_tuple:
        return make_tuple(0);
      case Opcode::tuple1:
        return make_tuple(1);
      case Opcode::tuple2:
        return make_tuple(2);
      case Opcode::tuple3:
        return make_tuple(3);
      case Opcode::tuple:
        return make_tuple(items_since_mark());
      case Opcode::append:
        return extend(1, false);
      case Opcode::appends:
        return extend(items_since_mark(), false);
      case Opcode::setitem:
        return extend(2, true);
      case Opcode::setitems:
        return extend(items_since_mark(), true);
      case Opcode::proto:
        take(1);
        return;
      case Opcode::frame:
        take(8);
        return;
      default:
        throw DecodeError(fmt::format("a pickle with more than plain data: it has the opcode {:#04x} at byte {}",
                                      static_cast<unsigned>(opcode), position() - 1));
    }
  }

  std::size_t position() const { return size_ - rest_.size(); }

  void require(bool holds) const {
    if (!holds) throw DecodeError("a pickle that is malformed at byte " + std::to_string(position()));
  }

  std::string_view take(std::size_t length) {
    if (length > rest_.size()) throw DecodeError("a pickle that is cut short");
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  // Little-endian. Bytes past the eighth are dropped.
  std::uint64_t number(std::size_t length) {
    const std::string_view bytes = take(length).substr(0, sizeof(std::uint64_t));
    std::uint64_t value = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
      value = value << 8U | static_cast<unsigned char>(*byte);
    return value;
  }

  std::int64_t signed_number(std::size_t length) {
    if (length == 0) return 0;
    const std::size_t unused = 8 * (sizeof(std::uint64_t) - std::min(length, sizeof(std::uint64_t)));
    return static_cast<std::int64_t>(number(length) << unused) >> unused;
  }

  void push(Value value) { stack_.push_back(value); }

  // Picklers count their memo up from 0 or 1, so a far index can only waste memory.
  void remember(std::uint64_t index) {
    require(!stack_.empty() && index <= memo_.size() + 1);
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = stack_.back();
  }

  void recall(std::uint64_t index) {
    require(index < memo_.size());
    push(memo_[index]);
  }

  std::size_t items_since_mark() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  // The memory resource frees every container at once, so none needs its destructor.
  Container* make(bool is_dictionary) {
    return memory_.new_object<Container>(Container{std::pmr::vector<Value>(memory_), is_dictionary});
  }

  void move_items(std::size_t count, Container& target) {
    const std::span items = std::span(stack_).last(count);
    for (Value& item : items) {
      Container* const* inner = std::get_if<Container*>(&item);
      if (inner == nullptr) continue;
      (*inner)->is_closed = true;
      target.depth = std::max(target.depth, (*inner)->depth + 1);
    }
    if (target.is_closed) throw DecodeError("a pickle with a container that holds itself, or changes after its use");
    if (target.depth > deepest_pickle)
      throw DecodeError("nested too deeply: the limit is " + std::to_string(deepest_pickle) + " levels");
    target.items.insert(target.items.end(), items.begin(), items.end());
    stack_.resize(stack_.size() - count);
  }

  void make_tuple(std::size_t count) {
    require(count <= stack_.size());
    Container* tuple = make(false);
    move_items(count, *tuple);
    tuple->is_closed = true;
    push(tuple);
  }

  void extend(std::size_t count, bool is_dictionary) {
    require(count < stack_.size() && (!is_dictionary || count % 2 == 0));
    Container* const* target = std::get_if<Container*>(&stack_[stack_.size() - count - 1]);
    require(target != nullptr && (*target)->is_dictionary == is_dictionary);
    move_items(count, **target);
  }

  std::string_view rest_;
  std::size_t size_;
  std::pmr::polymorphic_allocator<> memory_;
  std::vector<Value> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Value> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes, const std::string& source) : root_(Unpickler(bytes, memory_).read(source)) {}

}  // namespace fabricgate::judge
