#include "sm/options.h"

#include "base/buffer.h"

void manager_log(const struct manager_options *options, const char *format, ...)
{
    if (!options->log)
        return;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    options->log(options->log_context, text.bytes);
    buffer_free(&text);
}
