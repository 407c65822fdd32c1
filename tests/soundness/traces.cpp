#include "soundness/traces.h"

#include <fmt/core.h>

#include "encoder/script.h"
#include "model/submission.h"
#include "policies/loop_monitor.h"

namespace sverify::testing {
namespace {

constexpr Seconds kQueueRuns = 80 * kMinute;
constexpr Seconds kStep = 70;
constexpr int kMostDraws = 20;

}  // namespace

TraceJob Traces::Letter::job(const std::string& name, Seconds at, Count user) const {
  return {name, at, (*users)[user % users->size()], runtime, std::nullopt, request};
}

Traces::Traces(const Family& family, const Site& site, Dice& dice, bool owner_flags)
    : family_(family), site_(site), dice_(dice), owner_flags_(owner_flags) {
  while (alphabet_.size() < kLetters) alphabet_.push_back(random_letter());
}

// A refused job shows little, so most are drawn again.
Traces::Letter Traces::random_letter() {
  Letter letter;
  Submission submission;
  for (int draw = dice_.one_in(20) ? kMostDraws - 1 : 0; draw < kMostDraws; ++draw) {
    letter.users = &family_.users[dice_.between(0, std::ssize(family_.users) - 1)];
    letter.request = family_.request(dice_, site_);
    if (!owner_flags_ && letter.request.exclusive == Exclusive::User)
      letter.request.exclusive = Exclusive::No;
    submission = submit(site_, letter.users->front(), letter.request);
    if (!submission.refusal) break;
  }
  const Seconds limit = std::min(*submission.time_limit * kMinute, kQueueRuns);
  if (!dice_.one_in(4)) letter.runtime = dice_.one_in(3) ? dice_.between(30, limit) : limit;
  return letter;
}

Traces::Letter Traces::any_letter() {
  return dice_.one_in(3) ? dice_.pick(alphabet_) : random_letter();
}

std::vector<Trace> Traces::all_queues() const {
  std::vector<Trace> traces;
  for (const Letter& first : alphabet_) {
    for (const Letter& second : alphabet_) {
      for (const Letter& third : alphabet_) {
        traces.push_back({kQueueRuns,
                          {first.job("first", 0, 0), second.job("second", kStep, 1),
                           third.job("third", 2 * kStep, 2)}});
      }
      traces.push_back({kQueueRuns,
                        {first.job("copy-1", 0, 1), first.job("copy-2", 0, 1),
                         first.job("copy-3", 0, 1), second.job("other", kStep, 0)}});
    }
  }
  return traces;
}

std::vector<Trace> Traces::all_loops() const {
  std::vector<Trace> traces;
  for (const Letter& victim : alphabet_) {
    for (int first = 0; first < kLetters; ++first) {
      for (int second = first; second < kLetters; ++second)
        traces.push_back(loop(victim, {alphabet_[first], alphabet_[second]}, 3 * kMinute));
    }
  }
  return traces;
}

Trace Traces::random_queue() {
  Trace trace{.until = kQueueRuns};
  Seconds at = 0;
  for (Count index = 0, jobs = dice_.between(4, 12); index < jobs; ++index) {
    const Letter letter = any_letter();
    trace.jobs.push_back(letter.job(fmt::format("job-{}", index + 1), at, dice_.between(0, 3)));
    at += dice_.one_in(2) ? 10 : dice_.between(0, 300);
  }
  return with_spikes(std::move(trace));
}

Trace Traces::random_loop() {
  const Letter victim = any_letter();
  std::vector<Letter> streams = {any_letter()};
  for (Count more = dice_.between(1, 2); more > 0; --more)
    streams.push_back(dice_.one_in(2) ? streams.front() : any_letter());
  return with_spikes(loop(victim, streams, dice_.between(2, 4) * kMinute));
}

Trace Traces::with_spikes(Trace trace) {
  for (int count = family_.spikes > 0 && dice_.one_in(2) ? family_.spikes : 0; count > 0; --count)
    trace.spikes.push_back({dice_.pick(site_.nodes->names), dice_.between(0, trace.until / 2),
                            dice_.between(10, 300)});
  return trace;
}

// Each job of a stream ends a little before the next arrives.
Trace Traces::loop(const Letter& victim, const std::vector<Letter>& streams, Seconds stagger) {
  const Seconds period = std::ssize(streams) * stagger;
  Trace trace{.until = (2 + kLoopTurns) * period, .victim = "victim"};
  trace.loop = {.start = 2 * period, .period = period};
  for (Count serial = 0; serial * stagger < trace.until; ++serial) {
    const Count stream = serial % std::ssize(streams);
    TraceJob job =
        streams[stream].job(fmt::format("rival-{}", serial + 1), serial * stagger, 1 + stream);
    job.runtime = period - 45;
    add_jobs(trace, {job}, job.at >= period);
  }
  add_jobs(trace, {victim.job("victim", period - stagger + 30, 0)});
  return trace;
}

}  // namespace sverify::testing
