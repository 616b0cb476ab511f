#ifndef ROUX_EXPORT_H
#define ROUX_EXPORT_H

/* The library is built with hidden visibility; this marks its API. */
#define ROUX_API __attribute__((visibility("default")))

#endif
