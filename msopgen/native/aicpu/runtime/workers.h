// The threads that run a parallel kernel's blocks. They are kept, since starting one can cost more than a kernel.
#ifndef MSOPGEN_HOST_WORKERS_H_
#define MSOPGEN_HOST_WORKERS_H_

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace msopgen {
namespace host {

class Workers {
 public:
  // Calls `task`, which must not throw, with each number below `count`. This thread takes part.
  static void Run(size_t count, const std::function<void(size_t)>& task) {
    if (count == 1) return task(0);
    OfThisProcess().Share(count, task);
  }

 private:
  struct Job {
    const std::function<void(size_t)>& task;
    size_t count;
    size_t started;
    std::atomic<size_t> finished;
  };

  // The threads must end before the library that holds their code is unloaded.
  struct Owner {
    ~Owner() {
      Workers* workers = current;
      if (workers != nullptr && workers->process_ == getpid()) workers->Stop();
    }

    std::atomic<Workers*> current;
  };

  Workers() : process_(getpid()), stopping_(false), waiting_(0) {}

  // A forked child has none of the threads, and maybe a locked mutex, so it leaves its parent's object alone.
  static Workers& OfThisProcess() {
    static Owner owner;
    Workers* workers = owner.current;
    if (workers != nullptr && workers->process_ == getpid()) return *workers;
    Workers* fresh = new Workers();
    if (owner.current.compare_exchange_strong(workers, fresh)) return *fresh;
    delete fresh;
    return *workers;
  }

  // Sleeping and waking take long, and the next job, or the end of this one, is often close.
  template <typename Condition>
  void Await(std::unique_lock<std::mutex>& lock, Condition condition) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
    lock.unlock();
    while (!condition() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    lock.lock();
    changed_.wait(lock, condition);
  }

  void Share(size_t count, const std::function<void(size_t)>& task) {
    Job job{task, count, 0, {0}};
    std::unique_lock<std::mutex> lock(mutex_);
    try {
      while (!stopping_ && threads_.size() + 1 < count) threads_.emplace_back(&Workers::Serve, this);
    } catch (const std::system_error&) {
      // Fewer threads do the same work.
    }
    jobs_.push_back(&job);
    ++waiting_;
    changed_.notify_all();
    while (job.started < count) RunNext(job, lock);
    Await(lock, [&] { return job.finished == count; });
  }

  void RunNext(Job& job, std::unique_lock<std::mutex>& lock) {
    const size_t number = job.started++;
    if (job.started == job.count) {
      jobs_.erase(std::find(jobs_.begin(), jobs_.end(), &job));
      --waiting_;
    }
    lock.unlock();
    job.task(number);
    lock.lock();
    if (++job.finished == job.count) changed_.notify_all();
  }

  void Serve() {
    std::unique_lock<std::mutex> lock(mutex_);
    while (!stopping_) {
      if (jobs_.empty()) {
        Await(lock, [this] { return waiting_ > 0 || stopping_; });
      } else {
        RunNext(*jobs_.front(), lock);
      }
    }
  }

  void Stop() {
    std::unique_lock<std::mutex> lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    lock.unlock();
    for (std::thread& thread : threads_) {
      if (thread.get_id() != std::this_thread::get_id()) thread.join();  // a kernel may have called exit()
    }
  }

  const pid_t process_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread> threads_;
  std::vector<Job*> jobs_;  // those with blocks that nobody has started
  std::atomic<bool> stopping_;
  std::atomic<size_t> waiting_;  // the size of `jobs_`, readable without the lock
};

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_HOST_WORKERS_H_
