// luau-host SCRIPT [cpu|allocations FILE]: runs a script, with or without a sampler of profpipe.h.
#include "profpipe.h"

#include "luacode.h"

#include <cstdlib>
#include <fstream>
#include <iterator>

int main(int argc, char** argv) {
    std::ifstream file(argv[1]);
    const std::string source(std::istreambuf_iterator<char>(file), {});
    const std::string kind = argc > 3 ? argv[2] : "";

    lua_State* L = luaL_newstate();
    luaL_openlibs(L);
    luaL_sandbox(L);
    luaL_sandboxthread(L);
    size_t size;
    char* bytecode = luau_compile(source.data(), source.size(), nullptr, &size);
    bool ok = luau_load(L, ("@" + std::string(argv[1])).c_str(), bytecode, size, 0) == 0;
    std::free(bytecode);

    profpipe::CpuSampler cpu;
    profpipe::AllocationSampler allocations;
    if (kind == "cpu" && !cpu.start(L, argv[3])) return 1;
    if (kind == "allocations" && !allocations.start(L, argv[3])) return 1;
    ok = ok && lua_pcall(L, 0, 0, 0) == 0;
    if (!ok) std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return ok && (kind.empty() || cpu.stop() || allocations.stop()) ? 0 : 1;
}
