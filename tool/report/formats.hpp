#pragma once

#include "tuner/engine/report/report.hpp"

namespace gputune {

enum class Markup : std::uint8_t { terminal, plain, markdown };

std::string report_text(const Report& report, Markup markup);
std::string report_json(const Report& report);
/// One file that needs no network.
std::string report_html(const Report& report);

/// Receives a long output in chunks.
using Sink = std::function<void(std::string_view)>;

/// Every trial of every version that passes the filter, one to a line.
void write_csv(const Store& store, const ReportFilter& filter, const Sink& sink);
/// One result for each configuration of the context, with the launches of all its visits.
void write_t4(const Store& store, const StoredContext& stored, const Sink& sink);

/// How much a streaming format gathers before it calls its Sink.
constexpr std::size_t piece_bytes = std::size_t{1} << 16U;

} // namespace gputune
