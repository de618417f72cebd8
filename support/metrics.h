#pragma once

#include <string>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/labels.h>

/// The process's one registry. Finding a series takes a lock that scrapes share, so a busy path finds its
/// own once and keeps the reference, which stays valid for good. No label may hold a client's text.
namespace verglas::metrics {

using prometheus::Counter;
using prometheus::Gauge;
using prometheus::Histogram;
using prometheus::Labels;

Counter& counter(const std::string& name, const std::string& help, const Labels& labels = {});
Gauge& gauge(const std::string& name, const std::string& help, const Labels& labels = {});

/// In seconds, with buckets from a millisecond to a minute.
Histogram& latency(const std::string& name, const std::string& help, const Labels& labels = {});

/// Every series, in Prometheus's text format.
std::string scrape();

}  // namespace verglas::metrics
