/* The connections. Bytes go to the core one frame at a time, so each effect has one cause. */
#include "fuzz/model/header.h"
#include "fuzz/world/world.h"

enum {
    MOST_IDLE = 20 << 10,
    MOST_SENT = 8 << 10,
};

static char frames[STEP_LINKS][HEADER_SIZE + MESSAGE_MAX_SIZE];

static const struct message broken_frame = {
    .id = MESSAGE_NO_ID, .op = "", .job_id = "", .flaw = "a broken frame"};

/* A link is opened by its first use. Returns false if no job is there to own it. */
static bool open_link(struct world *world, struct link *link)
{
    int number = (int)(link - world->links);
    const struct slot *slot = number < STEP_CLIENTS ? NULL : &world->slots[number - STEP_CLIENTS];

    if (link->open || (slot && !slot->job))
        return link->open;
    *link = (struct link){.number = number, .open = true, .frame = frames[number]};
    if (slot) {
        link->speaker = SPEAKER_JOB;
        link->entry = slot->entry;
        link->tenant = settings_find_tenant(world->setting, slot->entry->record.tenant);
    }
    core_peer_open(&link->peer, slot ? slot->job : NULL, link);
    return true;
}

void links_close(struct link *link)
{
    if (link->open)
        core_peer_close(&link->peer);
    link->open = false;
}

static void begin_exchange(struct world *world, struct exchange *exchange, struct link *link,
                           struct message message)
{
    const char *tenant = node_text(link->tenant, "name");

    *exchange = (struct exchange){link, message, {world->setting->model, link->speaker, tenant}};
    world->exchange = exchange;
    if (link->speaker == SPEAKER_JOB) {
        exchange->effect = calls_note_request(world, link->entry, &message);
    } else if (!message_objection(&message, link->speaker) && *message.job_id) {
        exchange->entry = ledger_find(world, tenant, message.job_id);
        exchange->circumstances.submit = exchange->entry ? exchange->entry->submit : NULL;
        exchange->circumstances.others_have_it = ledger_find(world, NULL, message.job_id);
        world->secret_is_public |= answer_has_secret(message.job_id, strlen(message.job_id));
    }
    exchange->due =
        message.flaw == broken_frame.flaw ? "bad-frame" : forecast_make(world, exchange);
}

static void add_debt(struct world *world, struct link *link, const struct exchange *exchange)
{
    struct debt *debt = pool_take(world->lasting, sizeof *debt);

    *debt = (struct debt){exchange->message.id, exchange->entry, link->debts};
    link->debts = debt;
    ORACLE_REQUIRE(++link->debt_count <= PEER_MAX_WAITS, ORACLE_LIMIT,
                   "too many requests wait on one connection");
}

static void end_exchange(struct world *world, struct link *link)
{
    const struct exchange *exchange = world->exchange;
    bool waits = exchange->entry && (world_asked(world, "wait") || world_asked(world, "cancel"));
    bool cancels = waits && world_asked(world, "cancel") && !exchange->refused;

    world->exchange = NULL;
    if (link->peer.state == PEER_BROKEN) {
        if (exchange->effect)
            exchange->effect->unsure = true;
        return;
    }
    ORACLE_REQUIRE(!cancels || exchange->entry->attempt.ending || exchange->entry->ending ||
                       exchange->entry->attempt.told_to_stop,
                   ORACLE_MODEL, "a cancel was accepted, and its job goes on");
    /* A cancel takes effect first. If its record then cannot be read, it is safe to send again. */
    ORACLE_REQUIRE(!exchange->refused || !exchange->changes || (waits && world_is_faulty(world)),
                   ORACLE_REFUSAL, "a refused request was stored or acted on");
    ORACLE_REQUIRE((link->peer.phase == PHASE_GREETING) == (link->speaker == SPEAKER_STRANGER),
                   ORACLE_REFUSAL, "a connection changed its phase without an accepted hello");
    if (exchange->answered || link->calling)
        return;
    ORACLE_REQUIRE(waits, ORACLE_REPLY_COUNT, "a request got no reply");
    forecast_judge(world, link, exchange->due, "");
    add_debt(world, link, exchange);
}

/* Copies bytes into link->frame until the core must react. Returns how many. */
static size_t gather(struct link *link, const char *bytes, size_t size, bool *whole, bool *broken)
{
    size_t used = 0;

    while (used < size && link->frame_size < HEADER_SIZE)
        link->frame[link->frame_size++] = bytes[used++];
    if (link->frame_size < HEADER_SIZE)
        return used;

    size_t wanted = header_read(link->frame);
    *broken = wanted == 0 || wanted > MESSAGE_MAX_SIZE;
    if (*broken)
        return used;

    size_t missing = HEADER_SIZE + wanted - link->frame_size;
    size_t more = missing < size - used ? missing : size - used;
    memcpy(link->frame + link->frame_size, bytes + used, more);
    link->frame_size += more;
    *whole = more == missing;
    return used + more;
}

static size_t send_bytes(struct world *world, struct link *link, const char *bytes, size_t size)
{
    size_t requests = 0;

    while (size > 0 && core_peer_wants_input(&link->peer)) {
        struct exchange exchange;
        bool whole = false;
        bool broken = false;
        size_t used = gather(link, bytes, size, &whole, &broken);

        ORACLE_REQUIRE(!link->doomed && !link->calling, ORACLE_UNAUTHORISED,
                       "a connection that must be closed, or must wait, is read");
        ORACLE_REQUIRE(link->peer.out.size < PEER_BACKLOG, ORACLE_LIMIT,
                       "a client that reads no replies is still served");
        if (whole || broken) {
            begin_exchange(world, &exchange, link,
                           broken ? broken_frame
                                  : message_read(world->scratch, link->frame + HEADER_SIZE,
                                                 header_read(link->frame)));
            link->frame_size = 0;
            requests++;
        }
        ORACLE_REQUIRE(core_receive(&world->core, &link->peer, bytes, used) == used ||
                           link->peer.state == PEER_BROKEN,
                       ORACLE_MODEL, "bytes that were wanted were not taken");
        if (world->exchange)
            end_exchange(world, link);
        bytes += used;
        size -= used;
    }
    return requests;
}

static size_t send_step(struct world *world, struct link *link, const struct step *step)
{
    char *bytes = pool_take(world->scratch, HEADER_SIZE + step->size);

    if (step->verb == VERB_RAW)
        return send_bytes(world, link, bytes, step_unescape(step, bytes));
    header_write(bytes, step->size);
    memcpy(bytes + HEADER_SIZE, step->text, step->size);
    return send_bytes(world, link, bytes, HEADER_SIZE + step->size);
}

static void shut(struct world *world, struct link *link)
{
    struct exchange exchange;

    link->shut |= !link->calling;
    if (link->frame_size > 0 && link->peer.state == PEER_OPEN)
        begin_exchange(world, &exchange, link, broken_frame);
    core_receive_end(&world->core, &link->peer);
    if (world->exchange)
        end_exchange(world, link);
}

size_t links_take_step(struct world *world, const struct step *step)
{
    struct link *link = &world->links[step->numbers[0] % STEP_LINKS];

    if (!open_link(world, link))
        return 0;
    if (step->verb == VERB_SEND || step->verb == VERB_RAW)
        return send_step(world, link, step);
    if (step->verb == VERB_SHUT)
        shut(world, link);
    else if (step->verb == VERB_CLOSE)
        links_close(link);
    else if (step->verb == VERB_HOLD || step->verb == VERB_READ)
        link->held = step->verb == VERB_HOLD;
    else
        calls_take_step(world, link, step);
    return 0;
}

/* A link that is not broken must be read, woken and closed when that is due. */
static void judge_state(const struct link *link)
{
    const struct peer *peer = &link->peer;
    bool ending = link->doomed || link->shut;

    if (peer->state == PEER_TUNNEL)
        return;
    ORACLE_REQUIRE(peer->state == (ending          ? PEER_ENDING
                                   : link->calling ? PEER_CALLING
                                                   : PEER_OPEN),
                   ORACLE_MODEL, "a connection is read when it should not be, or the reverse");
    ORACLE_REQUIRE(!ending || peer->out.size > 0 || (link->debts && !link->doomed) ||
                       core_peer_is_done(peer),
                   ORACLE_MODEL, "a connection that is owed nothing is kept open");
    if (peer->state == PEER_OPEN && peer->out.size == 0 && link->frame_size == 0)
        ORACLE_REQUIRE(peer->out.capacity + peer->decoder.body.capacity <= MOST_IDLE, ORACLE_LIMIT,
                       "an idle connection holds on to a large frame's memory");
}

static void settle(struct world *world, struct link *link)
{
    struct peer *peer = &link->peer;

    ORACLE_REQUIRE(peer->state == PEER_BROKEN || link->judged == peer->out.size, ORACLE_REPLY_COUNT,
                   "a reply was queued, and the server was not told");
    ORACLE_REQUIRE(peer->state < PEER_TUNNEL || peer->state == link->announced, ORACLE_MODEL,
                   "a connection is to be closed, and the server was not told");
    while (!link->held && peer->state != PEER_BROKEN && peer->out.size > 0) {
        link->judged = peer->out.size > MOST_SENT ? MOST_SENT / 2 : 0; /* a short write */
        core_sent(&world->core, peer, peer->out.size - link->judged);
        ORACLE_REQUIRE(peer->state == PEER_BROKEN || link->judged == peer->out.size,
                       ORACLE_REPLY_COUNT,
                       "what was sent is still queued, or what was not is gone");
    }
    if (peer->state != PEER_BROKEN)
        judge_state(link);
    if (peer->state == PEER_BROKEN) {
        ORACLE_REQUIRE((link->doomed && link->entry) || world_is_faulty(world), ORACLE_REPLY_COUNT,
                       "a connection was dropped without a reply");
    } else if (peer->out.size < PEER_BACKLOG && !link->doomed) {
        for (const struct debt *debt = link->debts; debt; debt = debt->next)
            ORACLE_REQUIRE(!record_has_ended(&debt->entry->record) || world_faults(world),
                           ORACLE_REPLY_COUNT, "a job has ended, and a wait for it has no reply");
        ORACLE_REQUIRE(!link->debts || !core_peer_is_done(peer), ORACLE_REPLY_COUNT,
                       "a connection was closed while a wait had no reply");
    }
    if (core_peer_is_done(peer) || peer->state == PEER_TUNNEL)
        links_close(link);
}

void links_settle(struct world *world)
{
    for (size_t i = 0; i < STEP_LINKS; i++)
        if (world->links[i].open)
            settle(world, &world->links[i]);
}
