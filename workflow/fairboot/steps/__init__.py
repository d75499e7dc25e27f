"""One thin module a rule, named after it: `run(job)` reads files, calls the logic, and writes."""
