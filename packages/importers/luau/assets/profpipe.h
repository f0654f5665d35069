// profpipe.h: heap dumps, CPU profiles and allocation profiles for a host of Luau.
// It needs C++17 and the public headers of Luau 0.517 or later.
// MIT licence; copy it into your project.
//
//     profpipe::dumpHeap(L, "heap.json");
//
//     profpipe::CpuSampler sampler; // or profpipe::AllocationSampler
//     sampler.start(L, "cpu.proflog");
//     while (playing) {
//         sampler.frame(); // optional
//         update(L);
//     }
//     sampler.stop();
//
// Then run `profpipe heap.json` or `profpipe cpu.proflog`.
//
// Call these where you could call Luau's API on that VM. They print nothing, and return false if
// they fail. Set your own lua_Callbacks before a sampler starts: it calls them, and puts them back.
#pragma once

#include "lua.h"
#include "lualib.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

// Used only before release 0.731, which made them public under other names.
LUAI_FUNC void luaC_dump(lua_State*, void*, const char* (*)(lua_State*, uint8_t));
LUAI_FUNC int luaG_isnative(lua_State*, int);

namespace profpipe {

/// Names a category of lua_setmemcat. It may return null.
using CategoryName = const char* (*)(lua_State* L, uint8_t category);

namespace detail {

// Luau's headers have no version number, so overloads find out what this release has.
template <class State>
auto dump(State* L, FILE* file, CategoryName name, int) -> decltype(lua_memorydump(L, file, name)) {
    lua_memorydump(L, file, name);
}
template <class State> void dump(State* L, FILE* file, CategoryName name, long) {
    luaC_dump(L, file, name);
}
template <class State> auto isNative(State* L, int) -> decltype(lua_incustomexecution(L, 0)) {
    return lua_incustomexecution(L, 0);
}
template <class State> int isNative(State* L, long) { return luaG_isnative(L, 0); }

using OnResize = void (*)(lua_State*, size_t, size_t);
using OnInterrupt = void (*)(lua_State*, int);
using OnResume = void (*)(lua_State*);
using OnThread = void (*)(lua_State*, lua_State*);

#define PROFPIPE_OPTIONAL_CALLBACK(Type, name)                                                     \
    template <class All> auto name(All* all) -> decltype(&all->name) { return &all->name; }        \
    inline Type* name(void*) { return nullptr; }
PROFPIPE_OPTIONAL_CALLBACK(OnResize, onallocate) // from 0.647
PROFPIPE_OPTIONAL_CALLBACK(OnResume, preresume)  // from 0.735
PROFPIPE_OPTIONAL_CALLBACK(OnResume, postresume)
#undef PROFPIPE_OPTIONAL_CALLBACK

// Up to 0.735, onallocate gets a block's old and new size. Later releases put the block before
// them, and its category, type and tag after.
using OnAllocate = std::remove_pointer_t<decltype(onallocate(std::declval<lua_Callbacks*>()))>;
struct Block {
    size_t before, after;
    const void* address = nullptr;
    int type = 0;
};
inline Block blockOf(size_t before, size_t after) { return {before, after}; }
template <class... More>
Block blockOf(void* address, size_t before, size_t after, uint8_t, int type, More...) {
    return {before, after, address, type};
}

// As a dump calls it. Null for the parts of a table, a thread or a proto.
inline const char* typeOf(lua_State* L, const Block& block) {
    if (block.type == LUA_TPROTO) return "proto";
    if (block.type == LUA_TUPVAL) return "upvalue";
    const bool isValue = block.type >= LUA_TSTRING && block.type < LUA_T_COUNT;
    return isValue ? lua_typename(L, block.type) : nullptr;
}

// False if `work` throws. An exception must not unwind through the VM.
template <class Work> bool attempt(Work work) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
        work();
    } catch (...) {
        return false;
    }
#else
    work();
#endif
    return true;
}

inline bool closeFile(FILE* file) {
    const bool written = !std::ferror(file);
    return std::fclose(file) == 0 && written;
}

inline std::string quote(const std::string& text) {
    std::string json = "\"";
    for (const char c : text) {
        const unsigned byte = static_cast<unsigned char>(c);
        char escape[8];
        if (byte < 0x20 || c == '"' || c == '\\') {
            std::snprintf(escape, sizeof escape, "\\u%04x", byte);
            json += escape;
        } else {
            json += c;
        }
    }
    return json + '"';
}

inline std::string quoteAddress(const void* address) {
    char text[32];
    std::snprintf(text, sizeof text, "%p", address);
    return quote(text);
}

// Adds an item to a JSON list that has no brackets yet.
inline void append(std::string& list, const std::string& item) {
    (list += list.empty() ? "" : ",") += item;
}

// Wally's, pesde's and Roblox's own scripts, in a path of files or of instances.
inline bool isPackage(const char* chunk) {
    std::string path = ".";
    for (; *chunk; chunk++) path += *chunk == '/' ? '.' : *chunk;
    for (const char* folder : {".Packages._Index.", "..pesde.", ".CorePackages.", ".CoreGui."})
        if (path.find(folder) != std::string::npos) return true;
    return false;
}

using Clock = std::chrono::steady_clock;
inline int64_t nanoseconds(Clock::duration time) { return std::chrono::nanoseconds(time).count(); }

// The CPU time of the calling thread, or -1 where the system does not tell.
inline int64_t threadTime() {
#if defined(CLOCK_THREAD_CPUTIME_ID)
    timespec time;
    if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0)
        return int64_t(time.tv_sec) * 1000000000 + time.tv_nsec;
#endif
    return -1;
}

// A file in the format `profpipe-log 2`. Frames, stacks and labels are written on first use.
class Log {
public:
    using Id = uint32_t;
    static constexpr int currentLine = -1;

    // A stack, and the value of the label `unplaced` if it lacks calls that the program had.
    struct Place {
        Id stack = 0;
        const char* unplaced = nullptr;
    };

    bool open(const std::string& path, const char* kind, int64_t interval) {
        file = std::fopen(path.c_str(), "wb");
        if (!file) return false;
        write(std::string("profpipe-log 2 ") + kind, interval);
        std::fflush(file);
        return true;
    }

    bool close() {
        lines++;
        std::fprintf(file, "end %llu\n", static_cast<unsigned long long>(lines));
        return closeFile(file);
    }

    template <class... Numbers> void write(std::string line, Numbers... numbers) {
        (((line += ' ') += std::to_string(numbers)), ...);
        line += '\n';
        std::fwrite(line.data(), 1, line.size(), file);
        lines++;
    }

    void warn(const std::string& text) {
        if (warnings.insert(text).second) write("w " + quote(text));
    }

    void total(const char* name, int64_t value) { write(std::string("t ") + name, value); }

    // Sets the time of what follows and notes the VM's memory, ever more rarely as the log grows.
    void clock(lua_State* L, int64_t now) {
        const int64_t gap = std::clamp<int64_t>(now / 500, 100000, 10000000);
        if (lastClock >= 0 && now - lastClock < gap) return;
        write("k", lastClock = now);
        write("m", int64_t(lua_gc(L, LUA_GCCOUNT, 0)) * 1024);
    }

    // The members `frames` and `stacks` of a dump.
    std::string stacksAsJson() const {
        std::vector<std::string> frameRows(frames.size()), stackRows(stacks.size());
        for (const auto& [text, id] : frames) {
            int at[2];
            std::memcpy(at, text.data(), sizeof at);
            const char* const name = text.c_str() + sizeof at;
            frameRows[id - 1] = quote(name) + ',' + quote(name + std::strlen(name) + 1) + ',' +
                                std::to_string(at[0]) + ',' + std::to_string(at[1]);
        }
        for (const auto& [link, id] : stacks)
            stackRows[id - 1] = std::to_string(link >> 32) + ',' + std::to_string(Id(link));
        std::string frameList, stackList;
        for (const std::string& row : frameRows) append(frameList, '[' + row + ']');
        for (const std::string& row : stackRows) append(stackList, '[' + row + ']');
        return ",\"frames\":[" + frameList + "],\"stacks\":[" + stackList + ']';
    }

    // The outermost `depth` calls of a thread. The last is at `lastLine`, which is 0 if unknown.
    Place stackOf(lua_State* L, int depth, int lastLine = currentLine) {
        const int kept = 500; // at each end, which bounds the cost of a sample
        const int all = lua_stackdepth(L);
        Place place;
        for (int i = 0; i < depth; i++) {
            if (i == kept && depth > 2 * kept) {
                place = {push(place.stack, "(calls left out)"), "cut stacks"};
                i = depth - kept;
            }
            lua_Debug call;
            if (!lua_getinfo(L, all - 1 - i, "sln", &call)) break;
            const int line = lastLine == currentLine || i < depth - 1 ? call.currentline : lastLine;
            // The compiler inlines only functions that it has seen, and keeps their lines.
            const bool isInlined = line > 0 && line < call.linedefined;
            const char* const name = call.name ? call.name : "";
            Id& stack = place.stack;
            stack = push(stack, name, call.short_src, call.linedefined, isInlined ? 0 : line);
            if (!isInlined) continue;
            stack = push(stack, "(inlined function)", call.short_src, 0, line);
            if (!place.unplaced) place.unplaced = "inlined functions";
        }
        return place;
    }

    Id push(Id parent, const char* name, const char* chunk = "", int defined = 0, int line = 0) {
        const int at[] = {defined > 0 ? defined : 0, line > 0 ? line : 0};
        // By content, since the collector gives the address of a name to another.
        key.assign(reinterpret_cast<const char*>(at), sizeof at).append(name).append(1, '\0');
        const auto frame = frames.try_emplace(key.append(chunk), Id(frames.size() + 1));
        if (frame.second) {
            const bool library = (!*chunk && std::string(name) == "GC") || isPackage(chunk);
            write("f " + std::to_string(at[0]) + ' ' + std::to_string(at[1]) +
                  (library ? " 4 " : " 0 ") + quote(name) + ' ' + quote(chunk));
        }
        const Id id = frame.first->second;
        const auto stack = stacks.try_emplace(uint64_t(parent) << 32 | id, Id(stacks.size() + 1));
        if (stack.second) write("n", parent, id);
        return stack.first->second;
    }

    Id labelsOf(const char* state, const char* unplaced, uint64_t gameFrame,
                const char* type = nullptr) {
        std::string json;
        if (type) json += ",\"type\":" + quote(type);
        if (state) json += ",\"state\":" + quote(state);
        if (unplaced) json += ",\"unplaced\":" + quote(unplaced);
        if (json.empty() && gameFrame == 0) return 0;
        // A frame never comes back, so only the labels of the latest are kept.
        if (std::exchange(labelledFrame, gameFrame) != gameFrame) labels.clear();
        Id& id = labels[json];
        if (id == 0) {
            if (gameFrame > 0) json += ",\"game_frame\":" + std::to_string(gameFrame);
            write("l {" + json.substr(1) + '}');
            id = ++labelCount;
        }
        return id;
    }

private:
    FILE* file = nullptr;
    uint64_t lines = 0, labelledFrame = 0;
    int64_t lastClock = -1;
    Id labelCount = 0;
    std::string key;
    std::unordered_map<std::string, Id> frames, labels;
    std::unordered_map<uint64_t, Id> stacks;
    std::unordered_set<std::string> warnings;
};

// One of our callbacks, in the place of the host's. A null `slot` is one that this Luau lacks.
template <class Callback> struct Hook {
    Callback* slot = nullptr;
    Callback ours = nullptr, hosts = nullptr;

    void install(Callback* at, Callback callback) {
        slot = at;
        ours = callback;
        hosts = slot ? std::exchange(*slot, ours) : nullptr;
    }
    bool wasReplaced() const { return slot && *slot != ours; }
    // False if the host has set another since, which then stays.
    bool remove() {
        if (wasReplaced()) return false;
        if (slot) *slot = hosts;
        return true;
    }
};

// Names the C functions that samples fall in. Luau has no safepoint in one, and no other thread may
// read the stack meanwhile. So all that a sample shows is the register that the callee was in, and
// the safepoint that came next. The VM's safepoints are then followed until it gets there again:
// the one before is the call, and has the function in that register.
class Callees {
public:
    // The line of a call and the function's name. Line 0 is for a script, which a tick can also find
    // between its last safepoint and its caller.
    using Callee = std::pair<int, std::string>;

    // Luau's API does not tell where a call's registers begin, so this reads a field of lua_State.
    static uintptr_t baseOf(lua_State* L) { return headOf(L).base; }

    // Checks that field against the Luau that is linked in. If it has moved, nothing is named.
    void start(lua_State* L) {
        *this = Callees();
        const uintptr_t before = headOf(L).top;
        lua_pushnil(L);
        const Head head = headOf(L);
        const uintptr_t size = head.top - before;
        if (head.top - head.base == size * uintptr_t(lua_gettop(L))) registerSize = size;
        lua_pop(L, 1);
    }

    // What has just returned to `L`, given its `base` and that it ran for `least` or longer. Null
    // until that is known.
    const Callee* find(lua_State* L, uintptr_t base, Clock::duration least) {
        const uintptr_t index = registerSize ? (base - baseOf(L)) / registerSize : 0;
        lua_Debug caller;
        // A metamethod is in no register.
        if (index < 1 || index > uintptr_t(lua_gettop(L)) || isNative(L, 0)) return nullptr;
        if (!lua_getinfo(L, 0, "sl", &caller) || caller.currentline < 1) return nullptr;
        const Key key{caller.short_src, caller.linedefined, caller.currentline, int(index)};
        Site& site = sites[key];
        const Callee* const callee = site.explain(least);
        // One call is looked for at a time, and it may never be made again.
        const bool isFree = (!wanted || ++passedOver > patience) && budget > mostSafepoints / 2;
        if (++site.hits >= site.due && isFree) {
            site.due = 2 * site.hits; // ever more rarely, so that each site gets its turn
            wanted = &site;
            wantedKey = key;
            wantedDepth = lua_stackdepth(L);
            wantedTime = least;
            passedOver = arrivals = 0;
            loseTrack();
        }
        return callee;
    }

    // Following slows the VM down, so it is rationed by the time that has been sampled.
    void allow(int64_t sampled) { budget = std::min(budget + sampled / 4000, mostSafepoints); }

    bool isFollowing() const { return wanted != nullptr; }

    // Takes each safepoint while it is following.
    void follow(lua_State* L) {
        if (--budget <= 0) wanted = nullptr;
        if (!wanted) return;
        const int depth = lua_stackdepth(L);
        const bool hasReturned = std::exchange(lastDepth, depth) == depth + 1;
        const bool wasCalling = std::exchange(isCalling, false);
        const bool isSameThread = std::exchange(lastThread, L) == L;
        lua_Debug at, callee;
        // Native code does not keep its registers fit to be read.
        if (depth != wantedDepth || isNative(L, 0) || !lua_getinfo(L, 0, "l", &at)) return;

        const auto& [chunk, defined, line, index] = wantedKey;
        if (isSameThread && at.currentline == line && (hasReturned || wasCalling) &&
            lua_getinfo(L, 0, "s", &at) && at.linedefined == defined && chunk == at.short_src) {
            if (hasReturned) wanted->add({0, ""}, Clock::duration(1));
            else wanted->add(calling, Clock::now() - called);
            // Further calls may show another callee, but other sites need the budget more.
            const bool isEnough = ++arrivals >= fewestArrivals || budget < mostSafepoints * 9 / 10;
            if ((isEnough && !wanted->isUnsure(wantedTime)) || arrivals > patience) wanted = nullptr;
        }
        const int top = lua_gettop(L);
        isCalling = index <= top && lua_iscfunction(L, index) &&
                    lua_getinfo(L, index - top - 1, "n", &callee);
        if (!isCalling) return;
        calling = {at.currentline, callee.name ? callee.name : ""};
        called = Clock::now();
    }

    // For when safepoints have passed unseen.
    void loseTrack() { lastThread = nullptr; }

private:
    struct Head {
        uint8_t flags[8];
        uintptr_t top, base;
    };
    static Head headOf(lua_State* L) {
        Head head;
        std::memcpy(&head, static_cast<const void*>(L), sizeof head);
        return head;
    }

    // The chunk, function and line of the safepoint after a call, and the callee's register.
    using Key = std::tuple<std::string, int, int, int>;
    // The calls that were seen to lead there. Branches, or a line with two calls, give several.
    struct Site {
        std::map<Callee, Clock::duration> times;
        Clock::duration total{}, longest{};
        int64_t seen = 0, hits = 0, due = 0;

        void add(const Callee& callee, Clock::duration time) {
            times[callee] += time;
            total += time;
            longest = std::max(longest, time);
            seen++;
        }
        // A much longer call than any that was followed may be of a branch not yet seen.
        bool isUnsure(Clock::duration least) const {
            return least > 4 * longest + slack || (seen < fewestArrivals && longest < slack);
        }
        // The one that has nine tenths of the time.
        const Callee* explain(Clock::duration least) const {
            for (const auto& [callee, time] : times)
                if (time * 10 >= total * 9 && !isUnsure(least)) return &callee;
            return nullptr;
        }
    };

    static constexpr int64_t mostSafepoints = 50000;
    static constexpr int patience = 50, fewestArrivals = 4;
    static constexpr std::chrono::microseconds slack{100}; // the timer's own delay
    std::map<Key, Site> sites;
    uintptr_t registerSize = 0;
    int64_t budget = mostSafepoints;

    Site* wanted = nullptr;
    Key wantedKey;
    Clock::duration wantedTime{};
    int passedOver = 0, arrivals = 0, wantedDepth = 0, lastDepth = 0;
    lua_State* lastThread = nullptr;
    bool isCalling = false;
    Callee calling;
    Clock::time_point called;
};

// What the samplers share: a log, and the tie to a VM.
template <class Self> class Sampler {
public:
    Sampler() = default;
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;

    /// Marks the beginning of a game's frame. Samples get the label `game_frame`, from 1.
    void frame() { gameFrame++; }

    /// Ends the file, and says whether all of it was written. The destructor and lua_close also
    /// stop a sampler, and this can still be asked after lua_close.
    bool stop() {
        if (!mainThread) return intact;
        lua_unref(mainThread, sentinelRef);
        finish();
        return intact;
    }

protected:
    Log log;
    lua_State* mainThread = nullptr; // null unless it is sampling
    std::atomic<uint64_t> gameFrame{0};
    std::minstd_rand random;

    static Self* of(lua_State* L) {
        lua_Callbacks* const vm = lua_callbacks(L);
        static thread_local Entry* latest = nullptr;
        if (!latest || latest->vm != vm) latest = find(vm);
        return latest ? latest->sampler : nullptr;
    }

    bool attach(lua_State* L, const std::string& path, const char* kind, int64_t interval) {
        if (mainThread || of(L) || !lua_checkstack(L, 1)) return false;
        // lua_close destroys this userdata, which stops the sampler while the VM is still there.
        sentinel = static_cast<Sampler**>(lua_newuserdatadtor(L, sizeof(Sampler*), onClose));
        *sentinel = nullptr;
        sentinelRef = lua_ref(L, -1);
        lua_pop(L, 1);

        intact = false;
        attempt([&] {
            entry = claim(lua_callbacks(L), static_cast<Self*>(this));
            intact = log.open(path, kind, interval);
        });
        if (!intact) {
            if (entry) std::exchange(entry, nullptr)->vm = nullptr;
            lua_unref(L, sentinelRef);
            return false;
        }
        *sentinel = this;
        mainThread = lua_mainthread(L);
        gameFrame = 0;
        random.seed(unsigned(std::chrono::steady_clock::now().time_since_epoch().count()));
        return true;
    }

    // After a failure the log's tables may be out of step with its file, so it takes no more.
    template <class Work> void record(Work work) {
        if (intact && !attempt(work)) intact = false;
    }

    // Above 0 and below 1.
    double uniform() { return double(random()) / double(std::minstd_rand::modulus); }

private:
    // lua_Callbacks::userdata is the host's, so a callback finds its sampler in this list.
    // Entries are reused and never freed, which lets VMs on other threads read it without a lock.
    struct Entry {
        std::atomic<lua_Callbacks*> vm;
        Self* sampler;
        Entry* next;
    };
    static inline std::atomic<Entry*> entries{nullptr};
    static inline std::mutex claiming;

    Entry* entry = nullptr;
    Sampler** sentinel = nullptr;
    int sentinelRef = 0;
    bool intact = false;

    static Entry* find(lua_Callbacks* vm) {
        Entry* found = entries;
        while (found && found->vm != vm) found = found->next;
        return found;
    }

    static Entry* claim(lua_Callbacks* vm, Self* sampler) {
        const std::lock_guard<std::mutex> lock(claiming);
        Entry* vacant = find(nullptr);
        if (!vacant) entries = vacant = new Entry{{nullptr}, nullptr, entries};
        vacant->sampler = sampler;
        vacant->vm = vm;
        return vacant;
    }

    // The declaration of lua_newuserdatadtor picks one. After 0.735 it is the second.
    static void onClose(void* data) {
        if (Sampler* sampler = *static_cast<Sampler**>(data)) sampler->finish();
    }
    static void onClose(lua_State*, void* data) { onClose(data); }

    void finish() {
        const bool keptCallbacks = static_cast<Self*>(this)->detach();
        if (gameFrame > 0) record([&] { log.total("frames", int64_t(gameFrame)); });
        if (!keptCallbacks) record([&] { log.warn("the host replaced the sampler's callbacks"); });
        if (!intact) attempt([&] { log.warn("the sampler ran out of memory or threads"); });
        intact = log.close() && intact && keptCallbacks;
        log = Log();
        std::exchange(entry, nullptr)->vm = nullptr;
        *sentinel = nullptr;
        mainThread = nullptr;
    }
};

// A dump does not name upvalues, so this finds the closures through Luau's API. It notes one for
// each function and set of upvalues that hold objects, since a dump lists only those.
class UpvalueNames {
public:
    explicit UpvalueNames(lua_State* state) : L(state) {}

    std::string asJson() {
        if (!lua_checkstack(L, 8)) return "";
        lua_newtable(L);
        queue = lua_gettop(L);
        seen.insert(lua_topointer(L, queue));
        lua_pushvalue(L, LUA_REGISTRYINDEX);
        add();
        addStack(lua_mainthread(L));
        lua_xpush(lua_mainthread(L), L, LUA_GLOBALSINDEX);
        add();
        while (length > 0) {
            lua_rawgeti(L, queue, length--);
            visit(lua_gettop(L));
            lua_pop(L, 1);
        }
        return json;
    }

private:
    lua_State* const L;
    int queue = 0, length = 0;
    std::unordered_set<const void*> seen;
    std::unordered_set<std::string> noted;
    std::string json;

    // Takes the value at the top of the stack.
    void add() {
        const bool holds = lua_type(L, -1) >= LUA_TTABLE && lua_type(L, -1) <= LUA_TTHREAD;
        if (holds && seen.insert(lua_topointer(L, -1)).second) lua_rawseti(L, queue, ++length);
        else lua_pop(L, 1);
    }

    void visit(int value) {
        const int type = lua_type(L, value);
        if (lua_getmetatable(L, value)) add();
        if (type == LUA_TTABLE) {
            for (lua_pushnil(L); lua_next(L, value); add()) {
                add();
                lua_pushvalue(L, -1);
            }
        } else if (type != LUA_TUSERDATA) {
            lua_getfenv(L, value);
            add();
            if (type == LUA_TTHREAD) addStack(lua_tothread(L, value));
            else note(value);
        }
    }

    void addStack(lua_State* thread) {
        if (!lua_checkstack(thread, 1)) return;
        for (int i = lua_gettop(thread); i > 0; i--) {
            lua_xpush(thread, L, i);
            add();
        }
        const auto take = [&] {
            lua_xmove(thread, L, 1);
            add();
        };
        lua_Debug call;
        for (int level = 0; lua_getinfo(thread, level, "f", &call); level++) {
            take();
            for (int n = 1; lua_getlocal(thread, level, n); n++) take();
        }
    }

    void note(int closure) {
        std::string names;
        bool isNamed = false;
        for (int n = 1; const char* const name = lua_getupvalue(L, closure, n); n++) {
            if (lua_type(L, -1) >= LUA_TSTRING) append(names, quote(name));
            isNamed = isNamed || *name;
            add();
        }
        lua_Debug function;
        if (!isNamed || !lua_getinfo(L, closure - lua_gettop(L) - 1, "s", &function)) return;
        const std::string where = function.short_src + (':' + std::to_string(function.linedefined));
        if (noted.insert(names + where).second)
            append(json, '[' + quoteAddress(lua_topointer(L, closure)) + ",[" + names + "]]");
    }
};

} // namespace detail

/// Collects garbage, then writes the heap to `path`. A file that is there is replaced only once the
/// new one is whole. While an AllocationSampler runs, the dump says where objects were allocated.
inline bool dumpHeap(lua_State* L, const std::string& path, CategoryName categoryName = nullptr);

/// Samples the time that a VM spends in scripts, in what they call, and in the collector.
//
// A timer thread notes at each tick which Luau thread is running, if any, and asks for an
// interrupt. The stack is read in that interrupt, at the VM's next safepoint.
class CpuSampler : public detail::Sampler<CpuSampler> {
public:
    ~CpuSampler() { stop(); }

    /// Writes about `frequency` samples a second to `path`. A VM can have one CpuSampler at a time.
    bool start(lua_State* L, const std::string& path, int frequency = 1000) {
        if (frequency < 1 || frequency > 1000000) return false;
        const int64_t period = 1000000000 / frequency;
        if (!attach(L, path, "cpu", period)) return false;
        lua_Callbacks* const callbacks = lua_callbacks(L);
        interrupt = reinterpret_cast<std::atomic<detail::OnInterrupt>*>(&callbacks->interrupt);
        threadHook.install(&callbacks->userthread, onThread);
        resumeHook.install(detail::preresume(callbacks), onResume);
        returnHook.install(detail::postresume(callbacks), onReturn);
        stopping = false;
        began = Clock::now();
        starter = std::this_thread::get_id();
        cpuBefore = detail::threadTime();
        own = outside = 0;
        record([&] {
            callees.start(L);
            watched.insert(L);
            timer = std::thread([this, period] { keepTime(period); });
        });
        return timer.joinable() || stop();
    }

private:
    friend class detail::Sampler<CpuSampler>;
    using Clock = detail::Clock;
    using Place = detail::Log::Place;
    using Lock = std::unique_lock<std::mutex>;

    // Ticks in a row that found the VM in the same place, and wait for its next safepoint.
    struct Span {
        int64_t start, end;
        uint64_t gameFrame;
        bool inLuau;
        lua_State* thread; // null once its stack is gone
        int depth;
        uintptr_t base;
        Clock::time_point firstTick;
    };

    detail::Hook<detail::OnThread> threadHook;
    detail::Hook<detail::OnResume> resumeHook, returnHook;
    std::vector<lua_State*> resumers;
    std::atomic<lua_State*> resumed{nullptr}; // the innermost lua_resume
    std::thread timer;
    std::condition_variable wake;
    Clock::time_point began;
    std::thread::id starter;
    int64_t cpuBefore = 0;

    // Luau lets any thread set the interrupt, and the host may be doing so too.
    std::atomic<detail::OnInterrupt>* interrupt = nullptr;
    static_assert(sizeof(std::atomic<detail::OnInterrupt>) == sizeof(detail::OnInterrupt));

    std::mutex mutex; // guards the rest
    bool stopping = false;
    Clock::time_point restUntil;
    int64_t own = 0, outside = 0; // the time in this sampler, and in the host
    detail::Callees callees;
    detail::OnInterrupt hostInterrupt = nullptr;
    std::vector<Span> spans;
    // Threads that the host may enter without a callback. Only the VM's thread changes the set.
    std::unordered_set<lua_State*> watched;

    // The timer asks this while the VM runs. Both calls read fields of the lua_State and follow no
    // pointer, and onThread holds the collector back from freeing it meanwhile.
    static bool isRunning(lua_State* L) { return lua_status(L) == LUA_OK && lua_stackdepth(L) > 0; }

    lua_State* runningThread() const {
        if (!threadHook.wasReplaced()) {
            if (lua_State* L = resumed; L && !returnHook.wasReplaced()) return L;
            if (isRunning(mainThread)) return mainThread;
            for (lua_State* L : watched)
                if (isRunning(L)) return L;
        }
        return isRunning(mainThread) ? mainThread : nullptr;
    }

    void keepTime(int64_t period) {
        Lock lock(mutex);
        for (int64_t last = 0, ownBefore = 0;;) {
            // An uneven beat cannot fall in step with the game's own.
            const std::chrono::nanoseconds pause(int64_t(double(period) * (0.75 + uniform() / 2)));
            if (wake.wait_for(lock, pause, [&] { return stopping; })) return;
            if (Clock::now() < restUntil) continue;
            const int64_t now = detail::nanoseconds(Clock::now() - began);
            const int64_t start = std::min(now, last + own - std::exchange(ownBefore, own));
            detail::attempt([&] { tick(start, now); });
            last = now;
        }
    }

    void tick(int64_t start, int64_t end) {
        lua_State* const thread = runningThread();
        const detail::OnInterrupt before = interrupt->exchange(onInterrupt);
        if (before != onInterrupt) {
            hostInterrupt = before;
            spans.clear(); // any that are left missed their safepoint: the host set the interrupt
            callees.loseTrack();
        }
        // From here on the VM cannot pass a safepoint, so this depth is close to the coming one.
        const int depth = thread ? lua_stackdepth(thread) : 0;
        const uintptr_t base = thread ? detail::Callees::baseOf(thread) : 0;
        const Span span{start, end, gameFrame, thread != nullptr, thread, depth, base, Clock::now()};
        callees.allow(end - start);

        Span* const last = spans.empty() ? nullptr : &spans.back();
        if (last && last->inLuau == span.inLuau && last->thread == thread && last->depth == depth) {
            last->end = end;
            return;
        }
        // A call that ended without a safepoint, as in an error, must not pay through the next one.
        if (!thread)
            for (Span& earlier : spans)
                if (earlier.thread && !isYielded(earlier.thread)) earlier.thread = nullptr;
        spans.push_back(span);
    }

    bool isYielded(lua_State* L) const {
        return !threadHook.wasReplaced() && lua_status(L) == LUA_YIELD;
    }

    // Where a span was spent, seen from the first safepoint after it, which is in `L`.
    Place stackOf(const Span& span, lua_State* L, int gc) {
        lua_State* thread = span.thread;
        if (!thread) return lostCall;
        if (thread != L) {
            // Unless it has resumed L or yielded since, L was already running on top of it.
            const bool cameFirst = !threadHook.wasReplaced() && (L == resumed || isYielded(thread));
            if (!cameFirst || lua_stackdepth(thread) == 0) return log.stackOf(L, lua_stackdepth(L));
        }
        const int depth = lua_stackdepth(thread);
        // Deeper now: if a C function has called a script, the time before that is its own.
        lua_Debug call;
        if (depth > span.depth && lua_getinfo(thread, depth - span.depth, "s", &call) &&
            call.what[0] == 'C')
            return log.stackOf(thread, span.depth);
        if (depth >= span.depth) return log.stackOf(thread, depth);

        // Shallower: a C function has returned, and its caller has gone on to some other line.
        const bool isDirect = thread == L && gc < 0 && depth + 1 == span.depth;
        const auto* const callee =
            isDirect ? callees.find(L, span.base, Clock::now() - span.firstTick) : nullptr;
        Place place = log.stackOf(thread, depth, callee ? callee->first : 0);
        if (!callee) return {log.push(place.stack, "(unknown callee)", "[C]"), "unknown callees"};
        if (callee->first != 0) place.stack = log.push(place.stack, callee->second.c_str(), "[C]");
        return place;
    }

    static constexpr Place lostCall{0, "lost stacks"};

    void write(const Span& span, lua_State* L, int gc) {
        const int64_t duration = span.end - span.start;
        // A step of the collector has an interrupt with 0 before it, and with its phase after.
        const bool isCollecting = gc > 0;
        if (!isCollecting && !span.inLuau) {
            outside += duration;
            return;
        }
        Place place = lostCall;
        if (L) place = isCollecting ? log.stackOf(L, lua_stackdepth(L)) : stackOf(span, L, gc);
        if (isCollecting) place.stack = log.push(place.stack, "GC");
        const char* const state = isCollecting ? "gc" : "running";
        const detail::Log::Id labels = log.labelsOf(state, place.unplaced, span.gameFrame);
        log.write("c", place.stack, labels, span.start, duration);
    }

    // Returns the host's interrupt, which is back in its place unless a callee is being looked for.
    detail::OnInterrupt sample(lua_State* L, int gc) {
        // The timer is about to let go, and to sleep on the mutex would cost more than the sample.
        while (!mutex.try_lock()) std::this_thread::yield();
        const Lock lock(mutex, std::adopt_lock);
        if (*interrupt != onInterrupt) return nullptr;
        const Clock::time_point entered = Clock::now();
        record([&] {
            for (const Span& span : spans) write(span, L, gc);
            if (!spans.empty()) log.clock(L, spans.back().end);
            if (!resumed && !isRunning(mainThread)) watched.insert(L);
            if (gc < 0 && callees.isFollowing()) callees.follow(L);
        });
        spans.clear();
        detail::OnInterrupt ours = onInterrupt;
        if (!callees.isFollowing()) interrupt->compare_exchange_strong(ours, hostInterrupt);
        // A deep stack can take longer to read than a period, and the script must still get on.
        const Clock::time_point now = Clock::now();
        restUntil = now + std::min<Clock::duration>(now - entered, std::chrono::milliseconds(1));
        own += detail::nanoseconds(now - entered);
        return hostInterrupt;
    }

    // The host's callback comes last in each of these: it may throw, jump or stop the sampler.
    static void onInterrupt(lua_State* L, int gc) {
        CpuSampler* const self = of(L);
        if (const detail::OnInterrupt hosts = self ? self->sample(L, gc) : nullptr) hosts(L, gc);
    }

    static void onThread(lua_State* parent, lua_State* L) {
        CpuSampler* const self = of(L);
        if (!self) return;
        if (!parent) {
            const Lock lock(self->mutex);
            self->watched.erase(L);
            for (Span& span : self->spans)
                if (span.thread == L) span.thread = nullptr;
        } else if (!self->resumeHook.slot || lua_stackdepth(parent) == 0) {
            const Lock lock(self->mutex);
            self->record([&] { self->watched.insert(L); });
        }
        if (self->threadHook.hosts) self->threadHook.hosts(parent, L);
    }

    static void onResume(lua_State* L) {
        CpuSampler* const self = of(L);
        if (!self) return;
        if (self->watched.count(L)) {
            const Lock lock(self->mutex);
            self->watched.erase(L);
        }
        self->record([&] { self->resumers.push_back(self->resumed); });
        self->resumed.store(L, std::memory_order_release);
        if (self->resumeHook.hosts) self->resumeHook.hosts(L);
    }

    static void onReturn(lua_State* L) {
        CpuSampler* const self = of(L);
        if (!self) return;
        // There is none if the sampler was started inside this coroutine.
        lua_State* const resumer = self->resumers.empty() ? nullptr : self->resumers.back();
        if (!self->resumers.empty()) self->resumers.pop_back();
        self->resumed.store(resumer, std::memory_order_release);
        if (self->returnHook.hosts) self->returnHook.hosts(L);
    }

    // The thread also runs the host, so the scripts' CPU time is at most the time outside that.
    void writeTotals(int64_t elapsed, int64_t cpuAfter) {
        log.total("elapsed", std::max<int64_t>(0, elapsed - own));
        if (cpuAfter < 0 || starter != std::this_thread::get_id()) return;
        const int64_t cpu = std::min(cpuAfter - cpuBefore, elapsed - outside - own);
        log.total("cpu", std::max<int64_t>(0, cpu));
    }

    bool detach() {
        const int64_t elapsed = detail::nanoseconds(Clock::now() - began);
        const int64_t cpuAfter = detail::threadTime();
        Lock lock(mutex);
        stopping = true;
        lock.unlock();
        wake.notify_one();
        if (timer.joinable()) timer.join();

        detail::OnInterrupt ours = onInterrupt;
        interrupt->compare_exchange_strong(ours, hostInterrupt);
        record([&] {
            for (const Span& span : spans) write(span, nullptr, 0);
            writeTotals(elapsed, cpuAfter);
        });
        spans.clear();
        watched.clear();
        resumers.clear();
        resumed = nullptr;
        const bool removed[] = {threadHook.remove(), resumeHook.remove(), returnHook.remove()};
        return removed[0] && removed[1] && removed[2];
    }
};

/// Samples what a VM allocates. Every byte has the same chance, and the figures are scaled up.
class AllocationSampler : public detail::Sampler<AllocationSampler> {
public:
    ~AllocationSampler() { stop(); }

    /// Writes a sample for about every `bytes` to `path`; 1 records every allocation. A VM can have
    /// one AllocationSampler at a time. It needs release 0.647 or later.
    bool start(lua_State* L, const std::string& path, int bytes = 64 * 1024) {
        detail::OnAllocate* const slot = detail::onallocate(lua_callbacks(L));
        if (!slot || bytes < 1 || !attach(L, path, "sampled", bytes)) return false;
        tellsArrays = canTellArrays();
        mean = bytes;
        allocated = allocations = 0;
        untilSample = nextGap();
        untilObject = nextObject();
        began = detail::Clock::now();
        record([&] { log.clock(L, 0); });
        hook.install(slot, onAllocate);
        return true;
    }

private:
    friend class detail::Sampler<AllocationSampler>;
    friend bool dumpHeap(lua_State*, const std::string&, CategoryName);

    struct Made {
        detail::Log::Id stack;
        size_t size;
        int weight;
    };
    // A dump gets one object in so many, since the samples of bytes seldom fall on a small one.
    static constexpr int objectsPerSample = 64;

    // For dumps: sampled objects by address or, where Luau gives none, blocks by stack and size.
    std::unordered_map<const void*, Made> objects;
    std::map<std::pair<detail::Log::Id, size_t>, double> blocks;
    int untilObject = 0;
    bool isPaused = false;
    detail::Clock::time_point began;
    detail::Hook<detail::OnAllocate> hook;
    bool tellsArrays = false;
    double mean = 1;
    int64_t untilSample = 0, allocated = 0, allocations = 0;

    // Luau resizes three things in place: a table's array, a thread's stack and its list of calls.
    // For the last two the callback comes while the thread still points into the freed block, so
    // it must not be read. Only an array grows to a power of two by doubling or less: a stack more
    // than doubles, and the size of a call is no power of two.
    static bool isArray(size_t before, size_t after) {
        return before < after && after <= 2 * before && (after & (after - 1)) == 0;
    }

    // Checks that rule against the Luau that is linked in, by a recursion in a VM of our own.
    static bool canTellArrays() {
        lua_State* const L = luaL_newstate();
        if (!L) return false;
        bool holds = true;
        lua_callbacks(L)->userdata = &holds;
        *detail::onallocate(lua_callbacks(L)) = checkRule;
        lua_pushcfunction(L, recurse, "");
        if (lua_pcall(L, 0, 0, 0) != 0) holds = false;
        lua_close(L);
        return holds;
    }

    template <class... Details> static void checkRule(lua_State* L, Details... details) {
        const detail::Block block = detail::blockOf(details...);
        if (isArray(block.before, block.after))
            *static_cast<bool*>(lua_callbacks(L)->userdata) = false;
    }

    static int recurse(lua_State* L) {
        if (lua_stackdepth(L) == 40) return 0;
        lua_settop(L, 10);
        lua_pushcfunction(L, recurse, "");
        lua_call(L, 0, 0);
        return 0;
    }

    int64_t nextGap() { return mean > 1 ? int64_t(-std::log(uniform()) * mean) : 0; }

    int nextObject() { return int(std::log(uniform()) / std::log1p(-1.0 / objectsPerSample)); }

    // Up or down by chance, so that sums stay true.
    int64_t whole(double value) { return int64_t(value + uniform()); }

    detail::Log::Place stackOf(lua_State* L, size_t before, size_t after) {
        if (before > 0 && !(tellsArrays && isArray(before, after)))
            return {log.push(0, "(growth of a stack or an array)"), "resized blocks"};
        // What the host pushes onto a suspended thread is not the doing of the line that yielded.
        if (lua_status(L) != LUA_OK) return {};
        // The interpreter saves its place before it allocates. Native code does not always.
        const int line = detail::isNative(L, 0) ? 0 : detail::Log::currentLine;
        return log.stackOf(L, lua_stackdepth(L), line);
    }

    void sample(lua_State* L, const detail::Block& block) {
        untilSample = nextGap();
        const detail::Log::Place place = stackOf(L, block.before, block.after);
        const double size = double(block.after - block.before);
        const double count = mean > 1 ? -1 / std::expm1(-size / mean) : 1;
        const char* const type = detail::typeOf(L, block);
        const char* const label = type || !block.address ? type : "(parts of objects)";
        const detail::Log::Id labels = log.labelsOf(nullptr, place.unplaced, gameFrame, label);
        log.clock(L, detail::nanoseconds(detail::Clock::now() - began));
        log.write("a", place.stack, labels, std::llround(size * count), whole(count));
        if (!block.address) blocks[{place.stack, block.after}] += count;
    }

    void keep(lua_State* L, const detail::Block& block) {
        // Whatever had this address is gone.
        objects.erase(block.address);
        const bool isCertain = double(block.after) >= mean;
        if (!detail::typeOf(L, block) || (!isCertain && untilObject-- > 0)) return;
        if (!isCertain) untilObject = nextObject();
        const int weight = isCertain ? 1 : objectsPerSample;
        objects.emplace(block.address, Made{stackOf(L, 0, block.after).stack, block.after, weight});
    }

    // The members of a dump that say where its objects were allocated.
    std::string sitesAsJson() {
        std::string samples;
        const auto row = [](detail::Log::Id stack, size_t size, int64_t weight) {
            using std::to_string;
            return '[' + to_string(stack) + ',' + to_string(size) + ',' + to_string(weight);
        };
        for (const auto& [address, made] : objects) {
            const std::string rest = ',' + detail::quoteAddress(address) + ']';
            detail::append(samples, row(made.stack, made.size, made.weight) + rest);
        }
        for (const auto& [key, count] : blocks)
            detail::append(samples, row(key.first, key.second, std::llround(count)) + ']');
        return log.stacksAsJson() + ",\"samples\":[" + samples + ']';
    }

    template <class... Details> static void onAllocate(lua_State* L, Details... details) {
        AllocationSampler* const self = of(L);
        if (!self) return;
        const detail::Block block = detail::blockOf(details...);
        if (block.after > block.before && !self->isPaused) {
            const int64_t growth = int64_t(block.after - block.before);
            self->allocated += growth;
            self->allocations++;
            if ((self->untilSample -= growth) < 0) self->record([&] { self->sample(L, block); });
            if (block.address) self->record([&] { self->keep(L, block); });
        }
        if (self->hook.hosts) self->hook.hosts(L, details...);
    }

    bool detach() {
        record([&] {
            log.total("allocated", allocated);
            log.total("allocations", allocations);
        });
        objects.clear();
        blocks.clear();
        return hook.remove();
    }
};

inline bool dumpHeap(lua_State* L, const std::string& path, CategoryName categoryName) {
    namespace fs = std::filesystem;
    static thread_local CategoryName hosts;
    hosts = categoryName;
    const CategoryName nameOrNumber = [](lua_State* state, uint8_t category) -> const char* {
        static thread_local char number[4];
        std::snprintf(number, sizeof number, "%u", unsigned(category));
        const char* name = hosts(state, category);
        return name ? name : number;
    };

    AllocationSampler* const sampler = AllocationSampler::of(L);
    const int top = lua_gettop(L);
    std::error_code error;
    std::string draft;
    FILE* file = nullptr;
    fs::path target;
    const bool dumped = detail::attempt([&] {
        target = fs::weakly_canonical(path, error); // a link stays a link
        if (error) return;
        const fs::file_status older = fs::status(target, error);
        if (fs::exists(older) && !fs::is_regular_file(older)) return;
        const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
        draft = target.string() + '.' + std::to_string(now) + ".tmp";
        file = std::fopen(draft.c_str(), "wbx");
        if (!file) return;
        // A dump has the program's strings, so a private file stays private.
        if (fs::exists(older)) fs::permissions(draft, older.permissions(), error);
        lua_gc(L, LUA_GCCOLLECT, 0);
        detail::dump(L, file, categoryName ? nameOrNumber : nullptr, 0);
    });
    const auto addMember = [&] {
        const std::string member = ",\"profpipe\":{\"version\":1,\"upvalues\":[" +
                                   detail::UpvalueNames(L).asJson() + ']' +
                                   (sampler ? sampler->sitesAsJson() : "") + "}}\n";
        // It takes the place of the brace and the line end that Luau ends with.
        if (std::fseek(file, -2, SEEK_CUR) == 0) std::fwrite(member.data(), 1, member.size(), file);
    };
    // If memory runs out here, the dump is whole without names and sites.
    if (sampler) sampler->isPaused = true;
    if (file && dumped) detail::attempt(addMember);
    if (sampler) sampler->isPaused = false;
    lua_settop(L, top);
    if (!file) return false;
    if (detail::closeFile(file) && dumped) {
        if (detail::attempt([&] { fs::rename(draft, target, error); }) && !error) return true;
    }
    std::remove(draft.c_str());
    return false;
}

} // namespace profpipe
