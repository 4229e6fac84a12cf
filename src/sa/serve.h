/* Gives the waiting requests their turns: checks form and trust, runs the query, and replies. */
#pragma once

#include "sa/state.h"

void serve_requests(struct sa *sa, uint32_t effort);

/* Forgets how far any search has got, as its snapshot is going. The requests keep waiting. */
void serve_restart(struct sa *sa);
