#include "pool.h"

#include <math.h>
#include <stdint.h>

/* Jobs come in bursts, and waking a sleeper takes longer than many of them. */
#define SECONDS_AWAKE 1e-3
#define SECONDS_TO_SPIN 2e-4 /* for a worker that is running to end a short task */
#define MAX_SHARES 32
#define MAX_MEMBERS 16
/* Data that different threads write lie this far apart: x86 fetches its cache lines in pairs, and
 * Apple's are this long. */
#define CACHE_LINE 128

static void serve(void);

#ifdef _WIN32
#include <process.h>
#include <windows.h>

typedef volatile LONG64 counter;
#define add(target, amount) InterlockedExchangeAdd64(target, amount)
#define peek(target) InterlockedCompareExchange64(target, 0, 0)
#define publish(target, value) InterlockedExchange64(target, value)

static SRWLOCK mutex = SRWLOCK_INIT;
static CONDITION_VARIABLE posted = CONDITION_VARIABLE_INIT;
#define lock() AcquireSRWLockExclusive(&mutex)
#define unlock() ReleaseSRWLockExclusive(&mutex)
#define sleep_until_posted() SleepConditionVariableSRW(&posted, &mutex, INFINITE, 0)
#define wake_one() WakeConditionVariable(&posted)
#define give_way() SwitchToThread()
#define watch_for_fork() ((void)0)

static void thread_main(void *unused) { (void)unused; serve(); }
static int start_thread(void) { return _beginthread(thread_main, 0, NULL) != (uintptr_t)-1; }

double pool_clock(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}
#else
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

typedef _Atomic int64_t counter;
#define add(target, amount) atomic_fetch_add(target, amount)
#define peek(target) atomic_load(target)
#define publish(target, value) atomic_store_explicit(target, value, memory_order_release)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
#define lock() pthread_mutex_lock(&mutex)
#define unlock() pthread_mutex_unlock(&mutex)
#define sleep_until_posted() pthread_cond_wait(&posted, &mutex)
#define wake_one() pthread_cond_signal(&posted)
#define give_way() sched_yield()

static void *thread_main(void *unused) { serve(); return unused; }

static int start_thread(void) {
    /* The thread inherits a full mask, which leaves signals to the application's threads. */
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int started = pthread_create(&thread, NULL, thread_main, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}

double pool_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif

/* Each worker starts on its own share of the tasks, and then helps with the others'. From one
 * loop to the next, the same data then tend to meet the same cache. */
typedef struct {
    counter next;
    int64_t end;
    char padding[CACHE_LINE - 2 * sizeof(int64_t)];
} Share;

typedef struct {
    pool_task task;
    void *job;
    int n_shares;
    counter stopped;
    Share shares[MAX_SHARES];
} Loop;

/* The mutex guards all but the counters. */
static struct {
    Loop *loop; /* null while the pool is free */
    int n_workers, free_seats;
    counter n_posted, n_working;
} pool;

#ifndef _WIN32
/* A forked child has none of the threads, and may have a mutex that one of them held. */
static void start_afresh(void) {
    pthread_mutex_init(&mutex, NULL);
    pthread_cond_init(&posted, NULL);
    pool.loop = NULL;
    pool.n_workers = pool.free_seats = 0;
    pool.n_working = 0;
}

static void register_fork_handler(void) { pthread_atfork(NULL, NULL, start_afresh); }

static void watch_for_fork(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);
}
#endif

static void work(Loop *loop, int worker, pool_check should_stop, void *context) {
    for (int i = 0; i < loop->n_shares; i++) {
        Share *share = &loop->shares[(worker + i) % loop->n_shares];
        for (int64_t index; !peek(&loop->stopped) && (index = add(&share->next, 1)) < share->end;) {
            loop->task(loop->job, (ptrdiff_t)index, worker);
            if (should_stop && should_stop(context)) add(&loop->stopped, 1);
        }
    }
}

static void serve(void) {
    for (int64_t served = 0;;) {
        lock();
        if (!pool.free_seats || peek(&pool.n_posted) == served) {
            int64_t seen = peek(&pool.n_posted);
            unlock();
            double sleep_time = pool_clock() + SECONDS_AWAKE;
            while (peek(&pool.n_posted) == seen && pool_clock() < sleep_time) give_way();
            lock();
            if (peek(&pool.n_posted) == seen) sleep_until_posted();
            unlock();
            continue;
        }
        Loop *loop = pool.loop;
        int worker = pool.free_seats--;
        served = peek(&pool.n_posted);
        add(&pool.n_working, 1);
        unlock();
        work(loop, worker, NULL, NULL);
        add(&pool.n_working, -1);
    }
}

/* Offer the loop to n_helpers workers. False if the pool is taken. */
static int post(Loop *loop, int n_helpers) {
    watch_for_fork();
    lock();
    int is_free = pool.loop == NULL;
    if (is_free) {
        while (pool.n_workers < n_helpers && start_thread()) pool.n_workers++;
        pool.loop = loop;
        pool.free_seats = n_helpers;
        add(&pool.n_posted, 1);
    }
    unlock();
    for (int i = 0; is_free && i < n_helpers; i++) wake_one();
    return is_free;
}

static void withdraw(void) {
    lock();
    pool.free_seats = 0;
    unlock();
    /* On a busy machine, to give way is to lose a whole time slice. */
    for (double patience = pool_clock() + SECONDS_TO_SPIN; peek(&pool.n_working);)
        if (pool_clock() > patience) give_way();
    lock();
    pool.loop = NULL;
    unlock();
}

static void share_out(Loop *loop, pool_task task, void *job, ptrdiff_t n_tasks, int n_threads) {
    loop->task = task;
    loop->job = job;
    loop->stopped = 0;
    loop->n_shares = n_threads < MAX_SHARES ? n_threads : MAX_SHARES;
    for (int i = 0; i < loop->n_shares; i++) {
        loop->shares[i].next = (int64_t)n_tasks * i / loop->n_shares;
        loop->shares[i].end = (int64_t)n_tasks * (i + 1) / loop->n_shares;
    }
}

int pool_run(pool_task task, void *job, ptrdiff_t n_tasks, int n_threads,
             pool_check should_stop, void *context) {
    int n_helpers = (n_tasks < n_threads ? (int)n_tasks : n_threads) - 1;
    Loop loop;
    share_out(&loop, task, job, n_tasks, n_helpers + 1);
    int shared = n_helpers > 0 && post(&loop, n_helpers);
    work(&loop, 0, should_stop, context);
    if (shared) withdraw();
    return peek(&loop.stopped) != 0;
}

typedef struct {
    counter n_made;
    double value;
    ptrdiff_t index;
    int is_stalled;
    char padding[CACHE_LINE - 3 * sizeof(int64_t) - sizeof(int)];
} Offer;

typedef struct {
    int64_t n_rounds;
    double seconds_lost;
    int is_stalled;
    char padding[CACHE_LINE - 2 * sizeof(int64_t) - sizeof(int)];
} WaitStats;

struct pool_lockstep {
    pool_member member;
    void *job;
    double start_time;
    counter n_joined, n_members;
    char padding[CACHE_LINE];
    /* By the round's parity: nobody offers twice more before all have read this one. */
    Offer offers[2][MAX_MEMBERS];
    WaitStats waits[MAX_MEMBERS];
};

#define CLOSED ((int64_t)1 << 32) /* added to n_joined, to turn latecomers away */
#define SPINS_BEFORE_YIELDING 16384
/* A member has stalled once its waits exceed these seconds, plus this share of the time so far. */
#define STALL_SECONDS 5e-3
#define STALL_SHARE 0.25
#define MILLISECONDS_PER_SECOND 1000
#define MILLISECONDS_AFTER_STALL 500 /* in which the caller steps alone */

static counter next_lockstep_millisecond, seconds_to_join, seconds_to_stall;

void pool_set_patience(int to_join, int to_stall) {
    publish(&seconds_to_join, to_join);
    publish(&seconds_to_stall, to_stall);
    publish(&next_lockstep_millisecond, 0);
}

static int64_t milliseconds(void) { return (int64_t)(pool_clock() * MILLISECONDS_PER_SECOND); }

static void join_lockstep(void *context, ptrdiff_t index, int worker) {
    pool_lockstep *lockstep = context;
    int64_t member = add(&lockstep->n_joined, 1) + 1;
    (void)index, (void)worker;
    if (member >= CLOSED) return;
    while (!peek(&lockstep->n_members)) give_way();
    lockstep->member(lockstep->job, lockstep, (int)member, (int)peek(&lockstep->n_members));
}

void pool_run_lockstep(pool_member member, void *job, int n_threads) {
    int n_helpers = (n_threads < MAX_MEMBERS ? n_threads : MAX_MEMBERS) - 1;
    pool_lockstep lockstep = {.member = member, .job = job, .start_time = pool_clock()};
    if (milliseconds() < peek(&next_lockstep_millisecond)) n_helpers = 0;
    Loop loop;
    share_out(&loop, join_lockstep, &lockstep, n_helpers, 1);
    int shared = n_helpers > 0 && post(&loop, n_helpers);
    double deadline = pool_clock() + SECONDS_AWAKE + (double)peek(&seconds_to_join);
    while (shared && peek(&lockstep.n_joined) < n_helpers && pool_clock() < deadline) give_way();
    int n_members = 1 + (int)add(&lockstep.n_joined, CLOSED);
    add(&lockstep.n_members, n_members);
    member(job, &lockstep, 0, n_members);
    if (lockstep.waits[0].is_stalled)
        publish(&next_lockstep_millisecond, milliseconds() + MILLISECONDS_AFTER_STALL);
    if (shared) withdraw();
}

static void await_offer(pool_lockstep *lockstep, WaitStats *waits, Offer *offer) {
    for (int n_spins = 0; n_spins < SPINS_BEFORE_YIELDING; n_spins++)
        if (peek(&offer->n_made) == waits->n_rounds) return;
    double start = pool_clock();
    while (peek(&offer->n_made) != waits->n_rounds) give_way();
    waits->seconds_lost += pool_clock() - start;
    double seconds_allowed = STALL_SECONDS + STALL_SHARE * (start - lockstep->start_time);
    seconds_allowed += (double)peek(&seconds_to_stall);
    if (waits->seconds_lost > seconds_allowed) waits->is_stalled = 1;
}

int pool_agree(pool_lockstep *lockstep, int member, double *value, ptrdiff_t *index) {
    WaitStats *waits = &lockstep->waits[member];
    Offer *offers = lockstep->offers[++waits->n_rounds % 2];
    if (*value != *value) *value = -HUGE_VAL; /* or members would disagree */
    int is_stalled = offers[member].is_stalled = waits->is_stalled;
    offers[member].value = *value;
    offers[member].index = *index;
    publish(&offers[member].n_made, waits->n_rounds);
    for (int other = 0, n_members = (int)peek(&lockstep->n_members); other < n_members; other++) {
        if (other == member) continue;
        await_offer(lockstep, waits, &offers[other]);
        is_stalled |= offers[other].is_stalled;
        if (offers[other].value < *value ||
            (offers[other].value == *value && offers[other].index < *index)) {
            *value = offers[other].value;
            *index = offers[other].index;
        }
    }
    waits->is_stalled |= is_stalled;
    return is_stalled;
}
