/* A connection's life: frames in, one reply for each request out. */
#include "broker/jobs/internal.h"

void core_peer_open(struct peer *peer, struct job *job, void *owner)
{
    *peer = (struct peer){
        .phase = job ? PHASE_JOB : PHASE_GREETING,
        .decoder = FRAME_DECODER_EMPTY,
        .out = BUFFER_WITH_LIMIT(PEER_BACKLOG + 2 * (FRAME_HEADER_SIZE + FRAME_MAX_SIZE)),
        .job = job,
        .owner = owner,
    };
    TAILQ_INIT(&peer->waiting);
    TAILQ_INIT(&peer->ready);
    if (job)
        LIST_INSERT_HEAD(&job->channels, peer, of_job);
}

void core_peer_close(struct peer *peer)
{
    if (peer->job)
        LIST_REMOVE(peer, of_job);
    waiters_drop(peer);
    frame_decoder_release(&peer->decoder);
    buffer_release(&peer->out);
}

/* After a bad frame or bad JSON, nothing more on the connection can be trusted. */
static void refuse_input(struct core *core, struct peer *peer, int64_t id, enum refusal refusal,
                         const char *message)
{
    if (refusal == REFUSAL_BAD_FRAME || refusal == REFUSAL_BAD_JSON) {
        waiters_drop(peer);
        peer->state = PEER_ENDING;
    }
    peer_refuse(core, peer, id, refusal, message);
}

static void handle_frame(struct core *core, struct peer *peer)
{
    AUTO_REQUEST struct request request;
    int result =
        request_parse(&request, peer->phase, peer->decoder.body.data, peer->decoder.body.size);

    if (result == -EINVAL)
        refuse_input(core, peer, request.id, request.refusal, request.message);
    else if (result < 0)
        peer_break(core, peer);
    else if (peer->phase == PHASE_JOB)
        channel_handle(core, peer, &request);
    else
        client_handle(core, peer, &request);
}

size_t core_receive(struct core *core, struct peer *peer, const char *bytes, size_t size)
{
    size_t left = size;

    /* The last round may have no bytes: it lets the decoder give back a large frame's memory. */
    while (core_peer_wants_input(peer)) {
        int result = frame_decode(&peer->decoder, &bytes, &left);

        if (result == 0)
            break;
        if (result > 0)
            handle_frame(core, peer);
        else if (result == -EBADMSG)
            refuse_input(core, peer, REPLY_NO_ID, REFUSAL_BAD_FRAME,
                         "a frame holds from 1 byte to 1 MiB");
        else
            peer_break(core, peer);
    }
    return size - left;
}

void core_receive_end(struct core *core, struct peer *peer)
{
    if (peer->state != PEER_OPEN)
        return;
    if (frame_is_partial(&peer->decoder)) {
        refuse_input(core, peer, REPLY_NO_ID, REFUSAL_BAD_FRAME, "the stream ended inside a frame");
        return;
    }
    peer->state = PEER_ENDING;
    core->actions->wake(core->context, peer);
}

void core_sent(struct core *core, struct peer *peer, size_t size)
{
    buffer_consume(&peer->out, size);
    if (peer->out.size == 0 && peer->out.capacity > 4096)
        buffer_release(&peer->out);
    waiters_flush(core, peer);
    if (peer->decoder.delivered)
        core_receive(core, peer, "", 0); /* the frame that filled `out` is still held */
}
