#include "history.h"

namespace AscendC::emu {

size_t Page::FirstWrite(uint32_t at) const {
  size_t low = 0, high = writes.size();
  while (low < high) {
    const size_t middle = (low + high) / 2;
    writes[middle].end <= at ? low = middle + 1 : high = middle;
  }
  return low;
}

void Page::Overwrite(Span write) {
  size_t first = FirstWrite(write.begin), last = first;
  while (last < writes.size() && writes[last].begin < write.end) ++last;
  Span pieces[3];
  size_t count = 0;
  if (first < last && writes[first].begin < write.begin) (pieces[count++] = writes[first]).end = write.begin;
  if (!count && first && writes[first - 1].end == write.begin && writes[first - 1].touch == write.touch) {
    write.begin = writes[--first].begin;
  }
  pieces[count++] = write;
  if (first < last && writes[last - 1].end > write.end) (pieces[count++] = writes[last - 1]).begin = write.end;
  const size_t tail = writes.size() - last, size = first + count + tail;
  writes.resize(Most(writes.size(), size));
  std::memmove(writes.data() + first + count, writes.data() + last, tail * sizeof(Span));
  std::memcpy(writes.data() + first, pieces, count * sizeof(Span));
  writes.resize(size);

  // What it covers is settled: whoever follows this write follows those too, or has been reported.
  size_t kept = 0;
  for (size_t i = 0, known = shared.size(); i < known; ++i) {
    Span span = shared[i];
    if (span.begin < write.begin && span.end > write.end) {
      shared.push_back(span);
      shared.back().begin = write.end;
    }
    if (span.begin < write.begin) {
      span.end = Least(span.end, write.begin);
    } else {
      span.begin = Most(span.begin, write.end);
    }
    shared[i] = span;
  }
  for (const Span& span : shared) {
    if (span.begin < span.end) shared[kept++] = span;
  }
  shared.resize(kept);
}

History::~History() {
  for (const std::vector<Page*>& pages : pages_) {
    for (Page* page : pages) delete page;
  }
}

Page& History::PageOf(int32_t allocation, uint64_t at) {
  if (pages_.size() <= static_cast<size_t>(allocation)) pages_.resize(allocation + 1);
  std::vector<Page*>& pages = pages_[allocation];
  if (pages.size() <= at / Page::kBytes) pages.resize(at / Page::kBytes + 1);
  Page*& page = pages[at / Page::kBytes];
  return *(page ? page : page = new Page);
}

const Page* History::Find(int32_t allocation, uint64_t at) const {
  const bool is_known =
      static_cast<size_t>(allocation) < pages_.size() && at / Page::kBytes < pages_[allocation].size();
  return is_known ? pages_[allocation][at / Page::kBytes] : nullptr;
}

uint32_t History::TouchOf(const Instruction& instruction, Access::Way way) {
  if (recent_.size() <= core->number) recent_.resize(core->number + 1);
  Recent& recent = recent_[core->number];
  if (recent.orderings != core->orderings) recent.orderings = core->orderings, recent.scalars.clear();
  if (recent.lessons != core->lessons) {
    recent.lessons = core->lessons, recent.seen = seen_.size();
    seen_.push_back(core->seen);
  }
  if (instruction.pipe == kScalarPipe) {
    for (uint32_t known : recent.scalars) {
      const Touch& touch = touches_[known];
      if (touch.op.site == instruction.site && touch.op.call == instruction.call && touch.way == way) return known;
    }
    recent.scalars.push_back(touches_.size());
  } else if (!touches_.empty()) {
    const Touch& last = touches_.back();
    if (last.core == core->number && last.pipe == instruction.pipe && last.number == instruction.number &&
        last.way == way) {
      return touches_.size() - 1;
    }
  }
  Clock before = core->clocks[instruction.pipe];
  before.finished[kScalarPipe] = core->issued.finished[kScalarPipe];
  touches_.push_back({instruction.op(), core->number, instruction.number, instruction.pipe, way, before, recent.seen,
                      core->atomic_call, core->atomic_type});
  return touches_.size() - 1;
}

void History::Share(Page& page, Span span) {
  page.has_shared_writes |= span.use != Span::kRead;
  std::vector<Span>& shared = page.shared;
  for (size_t i = shared.size(); i-- > 0 && i + 4 >= shared.size();) {
    Span& known = shared[i];
    if (known.touch != span.touch || known.use != span.use || span.begin < known.begin || span.begin > known.end)
      continue;
    known.end = Most(known.end, span.end);
    return;
  }
  shared.push_back(span);
  if (shared.size() >= page.limit) DropRepeats(page);
}

// A pipe's later access to the same bytes stands for its earlier ones.
void History::DropRepeats(Page& page) {
  std::vector<Span>& shared = page.shared;
  std::vector<uint64_t> table(4 * shared.size() + 1);
  size_t kept = shared.size();
  for (size_t i = shared.size(); i-- > 0;) {
    const Span span = shared[i];
    const Touch& touch = (*this)[span];
    const uint64_t key =
        ((uint64_t{touch.core} * kPipes + touch.pipe) * 4 + span.use) << 32 | span.begin << 16 | span.end;
    size_t slot = (key * 0x9E3779B97F4A7C15 >> 32) % table.size();
    while (table[slot] && table[slot] != key) slot = (slot + 1) % table.size();
    if (!table[slot]) table[slot] = key, shared[--kept] = span;
  }
  shared.erase(shared.begin(), shared.begin() + kept);
  page.limit = Most(page.limit, 2 * shared.size());
}

void History::AddClocks(const Touch& touch, Clocks& clocks) const {
  Clock own = touch.before;
  own.finished[touch.pipe] = Most(own.finished[touch.pipe], touch.number);
  clocks.Join(seen_[touch.seen]);
  clocks.Join(touch.core, own);
}

}  // namespace AscendC::emu
