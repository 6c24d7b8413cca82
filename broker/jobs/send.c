/* The ways in which a peer is answered. */
#include "broker/jobs/internal.h"

void peer_break(struct core *core, struct peer *peer)
{
    peer->state = PEER_BROKEN;
    core->actions->wake(core->context, peer);
}

void peer_send(struct core *core, struct peer *peer)
{
    if (buffer_append(&core->reply, "}", 1) < 0 ||
        frame_encode(&peer->out, core->reply.data, core->reply.size) < 0)
        peer_break(core, peer);
    else
        core->actions->wake(core->context, peer);
}

void peer_refuse(struct core *core, struct peer *peer, int64_t id, enum refusal refusal,
                 const char *message)
{
    if (peer->tenant)
        peer->tenant->metrics.refused++;
    reply_start_refusal(&core->reply, id, refusal, message);
    peer_send(core, peer);
}
