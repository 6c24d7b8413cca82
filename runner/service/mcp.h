/* The Model Context Protocol, on stdio and on HTTP: with a handshake, or from 2026-07-28 without.
 */
#pragma once

#include "runner/service/call.h"

/* Takes the stream to a server that has just been started. */
void mcp_attach(struct session *session, int fd);

/* Does what an account needs before its first call, serving the range meanwhile. One that the
 * server turns away is left to use the first tenant's session. */
int mcp_greet(struct session *session, const struct account *account, struct problem *problem);

/* Wraps a draft, whose body is the tool's arguments, in a call of the tool. Returns its id. */
int64_t mcp_wrap(struct arena *arena, struct session *session, const struct account *account,
                 struct call_draft *draft);

/* Sends a request on whichever of the two the target has. */
void mcp_send(struct session *session, struct exchange *exchange,
              const struct http_request *request, int64_t id);

/* To be called before an exchange that may not be done is released. */
void mcp_forget(struct session *session, const struct exchange *exchange);

/* The JSON-RPC response among the messages of a reply; or the reply as it is, if it has none. */
const cJSON *mcp_response(const cJSON *root);

/* The server's tools, as a list that is the session's; or NULL and the problem. */
const cJSON *mcp_list_tools(struct session *session, struct problem *problem);
