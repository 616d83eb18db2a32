// The benchmarks' figures: printed as they come, and at the end as a table, as JSON and as a chart.
#pragma once

#include <functional>
#include <optional>

#include "tests/support/process.h"

namespace bench {

struct Contender {
  std::string name;
  std::function<tests::Outcome()> run;
  bool is_slow = false;  // and so runs once
};

// Medians.
struct Timing {
  double wall = 0;
  double cpu = 0;
  double mebibytes = 0;
};

class Table {
 public:
  int rounds = 3;
  std::uint64_t shrink = 1;  // divides the sizes, for a quick try
  bool has_rivals = true;    // without them, release 0.1.0 is left out of the broad crawls

  void heading(const std::string& text);
  // The contenders take turns.
  std::vector<Timing> race(const std::vector<Contender>& contenders);

  void figure(const std::string& name, double value);
  void at_least(const std::string& name, double value, double target);
  void at_most(const std::string& name, double value, double target);
  void memory(const std::string& name, const tests::Outcome& outcome, double budget_mebibytes);
  // How many times as fast as a peer we are. It is in the chart.
  void times(const std::string& name, double ratio, double target);

  bool has_met_all() const;
  std::string targets() const;
  std::string json() const;
  std::string chart() const;

 private:
  struct Row {
    std::string heading;
    std::string name;
    double value = 0;
    std::optional<double> least;
    std::optional<double> most;
    bool is_charted = false;

    bool is_met() const { return value >= least.value_or(value) && value <= most.value_or(value); }
    std::string line() const;
  };

  void add(Row row);

  std::string heading_;
  std::vector<Row> rows_;
};

}  // namespace bench
