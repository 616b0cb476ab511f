// Sites and jobs.
#include "c/handles.hpp"

using roux::c::guarded;
using roux::c::needed;
using roux::c::produce;

namespace {

roux::JobOptions or_defaults(const roux_job_options* options) {
  return options == nullptr ? roux::JobOptions() : options->options;
}

}  // namespace

roux_status roux_site_open(const roux_catalog* catalog, const char* name, roux_site** site, roux_error** error) {
  return produce(site, error, [&] { return new roux_site{roux::Site::open(needed(catalog)->catalog, needed(name))}; });
}

roux_status roux_site_parse(const char* text, roux_site** site, roux_error** error) {
  return produce(site, error, [&] { return new roux_site{roux::Site::parse(needed(text))}; });
}

void roux_site_free(roux_site* site) { delete site; }

roux_job_options* roux_job_options_new(void) { return new (std::nothrow) roux_job_options(); }
void roux_job_options_free(roux_job_options* options) { delete options; }

roux_status roux_job_options_name(roux_job_options* options, const char* name) {
  return guarded(nullptr, [&] { needed(options)->options.name = needed(name); });
}

roux_status roux_job_options_time(roux_job_options* options, const char* limit) {
  return guarded(nullptr, [&] { needed(options)->options.time = needed(limit); });
}

roux_status roux_job_options_log(roux_job_options* options, const char* path) {
  return guarded(nullptr, [&] { needed(options)->options.log = needed(path); });
}

roux_status roux_job_options_requeue(roux_job_options* options, bool requeue) {
  return guarded(nullptr, [&] { needed(options)->options.requeue = requeue; });
}

roux_status roux_job_options_restarts(roux_job_options* options, int64_t count) {
  return guarded(nullptr, [&] { needed(options)->options.restarts = count; });
}

roux_status roux_job_options_dry_run(roux_job_options* options) {
  return guarded(nullptr, [&] { needed(options)->options.dry_run = true; });
}

roux_status roux_resolve_for_job(const roux_catalog* catalog, const char* recipe, const roux_request* request,
                                 const roux_site* site, const char* format, const roux_job_options* options,
                                 roux_config** config, roux_error** error) {
  return produce(config, error, [&] {
    return new roux_config{roux::resolve_for_job(needed(catalog)->catalog, needed(recipe), roux::c::or_none(request),
                                                 needed(site)->site, roux::job_format_named(needed(format)),
                                                 or_defaults(options))};
  });
}

roux_status roux_config_job(const roux_config* config, const roux_site* site, const char* format,
                            const roux_job_options* options, char** text, roux_error** error) {
  return produce(text, error, [&] {
    return roux::c::copy_text(roux::make_job(needed(config)->config, needed(site)->site,
                                             roux::job_format_named(needed(format)), or_defaults(options)));
  });
}
