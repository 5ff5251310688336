// Everything that listens to the instructions, compiled as one unit.
#include "observers/counts.cc"
#include "observers/data_cache.cc"
#include "observers/footprint.cc"
#include "observers/global_order.cc"
#include "observers/history.cc"
#include "observers/local_order.cc"
#include "observers/recorder.cc"
#include "observers/uninitialised.cc"
#include "observers/writers.cc"

namespace AscendC::emu {

std::vector<Observer*> NewObservers() {
  std::vector<Observer*> observers = {new Counts};
  if (machine->settings.records) observers.push_back(new Recorder);
  if (machine->settings.notes_writers) observers.push_back(new Writers);
  if (machine->launch->finds_spans) observers.push_back(new Footprint);
  if (Computes()) observers.insert(observers.end(), {new LocalOrder, new GlobalOrder, new Authorship, new InputGuard});
  if (Computes() && HasDataCache()) observers.push_back(new DataCache);
  return observers;
}

}  // namespace AscendC::emu
