# julia julia-answers.jl PROFPIPE_JL FOLDER
# Saves captures in FOLDER, and beside each what Julia's own reducers make of the same data.
include(ARGS[1])
using Profile
using Base.StackTraces: StackFrame
const folder = ARGS[2]

struct Größe{T}
    value::T
end

@noinline var"odd \"name\";\t\\"(n) = Base.inferencebarrier(Größe(n))
@noinline ping(n) = n == 0 ? zeros(100) : vcat(pong(n - 1), 1.0)
@noinline pong(n) = n == 0 ? [1.0] : Base.invokelatest(ping, n - 1)
@noinline fib(n) = n < 2 ? sin(n) : fib(n - 1) + fib(n - 2)

function allocate()
    for n in 1:6
        var"odd \"name\";\t\\"(isodd(n) ? n : 1.5n)
        ping(n)
    end
    fetch(Threads.@spawn string("task ", rand()))
end

# By samples and not by time, so that a busy machine gives as much data as an idle one.
function compute()
    spin() = while Profile.len_data() < 8_000; Base.donotdelete(fib(18)); GC.safepoint(); end
    other = Threads.@spawn spin()
    spin()
    wait(other)
end

hex(text) = bytes2hex(codeunits(string(text)))
key(f::StackFrame) = join((hex(f.func), hex(f.file), f.line, f.from_c, f.inlined), ",")

function tree_lines(io, node, level = 0)
    for child in sort!(collect(values(node.down)); by = child -> key(child.frame))
        figures = (child.count, child.overhead, child.flat_count, child.count_recur)
        println(io, join((level, key(child.frame), figures...), " "))
        tree_lines(io, child, level + 1)
    end
end

function write_answers(name, flat, tree)
    for C in (false, true)
        frames, counts, overheads = flat(C)
        open(joinpath(folder, "$name.rows.$C.txt"), "w") do io
            foreach(row -> println(io, join(row, " ")), zip(key.(frames), counts, overheads))
        end
        for recur in (:flat, :flatc)
            root = tree(Profile.StackFrameTree{StackFrame}(), C, recur)
            open(io -> tree_lines(io, root), joinpath(folder, "$name.$recur.$C.txt"), "w")
        end
    end
end

allocate()
Profpipe.allocs(allocate, joinpath(folder, "allocs.jlprofile"); sample_rate = 1)
results = Profile.Allocs.fetch()
Profpipe.save_allocs(joinpath(folder, "fetched.jlprofile"), results; sample_rate = 1)
write_answers("allocs", C -> Profile.Allocs.parse_flat(StackFrame, results.allocs, C),
              (root, C, recur) -> Profile.Allocs.tree!(root, results.allocs, C, recur))
open(joinpath(folder, "allocs.records.txt"), "w") do io
    foreach(a -> println(io, hex(a.type), " ", a.size, " ", repr(UInt(a.task))), results.allocs)
end
open(joinpath(folder, "allocs.print.txt"), "w") do io
    Profile.Allocs.print(IOContext(io, :displaysize => (1000, 1000)), results; format = :flat)
end

# Folding recursion, Julia's tree! seeks an address among a sample's six last words too, which are no
# frames, and throws if it is there. The unwinder now and then leaves such an address: 0.
function is_foldable(data)
    ends = filter(i -> Profile.is_block_end(data, i), eachindex(data))
    all(isdisjoint(data[before+1:i-6], data[i-5:i]) for (before, i) in zip([0; ends], ends))
end

Profile.init(; n = 10^6, delay = 0.002)
for _ in 1:5
    Profile.clear()
    Profpipe.cpu(compute, joinpath(folder, "cpu.jlprofile"))
    is_foldable(Profile.fetch()) && break
end
data, lidict = Profile.retrieve()
# The sampler may finish a last round after it was stopped, and so after the capture was saved.
saved = count(startswith("c "), eachline(joinpath(folder, "cpu.jlprofile")))
resize!(data, filter(i -> Profile.is_block_end(data, i), eachindex(data))[saved])
@assert length(data) > 7_000
Profpipe.save_cpu(joinpath(folder, "retrieved.jlprofile"), data, lidict)
# Julia never finishes the first sample, so an empty one goes in front.
flushed = vcat(UInt[1, 1, 1, 1, 0, 0], data)
everything = (1:typemax(Int), typemin(UInt):typemax(UInt))
write_answers("cpu", C -> Profile.parse_flat(StackFrame, flushed, lidict, C, everything...),
              (root, C, recur) -> Profile.tree!(root, flushed, lidict, C, recur)[1])
open(joinpath(folder, "cpu.records.txt"), "w") do io
    for i in filter(i -> Profile.is_block_end(data, i), eachindex(data))
        thread = data[i-Profile.META_OFFSET_THREADID]
        task = data[i-Profile.META_OFFSET_TASKID]
        state = data[i-Profile.META_OFFSET_SLEEPSTATE]
        println(io, Int(thread), " ", repr(task), " ", state == 2 ? "sleeping" : "running")
    end
end

Profpipe.allocs(allocate, joinpath(folder, "empty.jlprofile"); sample_rate = 0)
try
    Profpipe.allocs(() -> (ping(2); error("planned")), joinpath(folder, "threw.jlprofile"); sample_rate = 1)
catch exception
    println("caught ", exception.msg)
end
Profile.init(; n = 500, delay = 0.001)
Profpipe.cpu(joinpath(folder, "full.jlprofile")) do
    while !Profile.is_buffer_full(); Base.donotdelete(fib(18)); end
end
