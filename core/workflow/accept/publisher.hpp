// Writes the files of --out. A failure to write is reported only at the end, so that it does not stop the run.
#pragma once

#include "workflow/accept/launch.hpp"

namespace fabricgate::workflow::accept {

class Publisher {
 public:
  Publisher(const AcceptCommand& command, const plan::Request& request, const Drainer& drainer, std::string out)
      : command_(command), request_(request), drainer_(drainer), out_(std::move(out)) {}

  void save_round(Ledger ledger) const;
  // Closes the attempt, and writes the result, the page and any baseline.
  void publish(Document& document) const;

 private:
  void complete(Document& document) const;

  const AcceptCommand& command_;
  const plan::Request& request_;
  const Drainer& drainer_;
  std::string out_;
};

}  // namespace fabricgate::workflow::accept
