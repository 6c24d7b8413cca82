/*
 * How a harness speaks. A broken rule prints "ORACLE name: what" and aborts, which every engine
 * takes for a crash. That line is the finding's cause, so it never quotes the input.
 *
 * The oracles are named below. "unauthorised" also covers a job that starts or stops unasked.
 * "limit" covers the limits on jobs, the queue, output and frames. "secret" also covers the object
 * store's credential, and "reply-form" the lines of the log. "model" covers every other answer,
 * record, output, turn, log line and metric.
 */
#pragma once

#include "lib/base.h"

#define ORACLE_UNAUTHORISED "unauthorised" /* something invalid or unauthenticated got through */
#define ORACLE_REFUSAL "refusal-changes-state" /* a refused request had an effect */
#define ORACLE_TENANT_LEAK "tenant-leak"       /* one tenant learnt of another */
#define ORACLE_DENIED_CALL "denied-call"       /* what the policy denies was carried out */
#define ORACLE_TWICE "twice"                   /* a job or an effect was repeated */
#define ORACLE_LIMIT "limit"                   /* a limit was exceeded */
#define ORACLE_SECRET "secret"                 /* a token reached a reply or the log */
#define ORACLE_REPLY_COUNT "reply-count"       /* a request got no reply, or two */
#define ORACLE_REPLY_FORM "reply-form"         /* a reply is not strict JSON of the right shape */
#define ORACLE_MODEL "model"                   /* the code and its model differ in another way */

_Noreturn void oracle_fail(const char *oracle, const char *format, ...) PRINTF_LIKE(2);

#define ORACLE_REQUIRE(condition, ...) ((condition) ? (void)0 : oracle_fail(__VA_ARGS__))

/* With SANDPROOF_FUZZ_TRACE set, prints "| LABEL BYTES" as a line of the readable dialogue. */
void oracle_trace(const char *bytes, size_t size, const char *label, ...) PRINTF_LIKE(3);
void oracle_mute_trace(bool mute);
