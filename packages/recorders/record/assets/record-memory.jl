# Memory over time, for both preloads. A reading allocates nothing.
const MOST_READINGS = 2048
# Microseconds since the start, resident bytes and those in the heap.
const readings = zeros(Int, 3, MOST_READINGS)
const reading_count, readings_began, reading_gap = Ref(0), Ref(time_ns()), Ref(1000)
const resident_now = Ref{Csize_t}(0)

function read_resident()
    ccall(:uv_resident_set_memory, Cint, (Ref{Csize_t},), resident_now)
    return Int(resident_now[])
end

# Each stretch of `reading_gap` keeps its lowest heap and its highest, in their order.
function keep_reading(time, resident, heap)
    n = reading_count[]
    is_third = n > 2 && readings[1, n - 1] ÷ reading_gap[] == time ÷ reading_gap[]
    if is_third
        first, second = readings[3, n - 1], readings[3, n]
        min(first, second) < heap < max(first, second) && return
        replaces_first = heap >= max(first, second) ? first > second : first < second
        replaces_first && for row in 1:3; readings[row, n - 1] = readings[row, n]; end
    else
        n = reading_count[] += 1
    end
    readings[1, n], readings[2, n], readings[3, n] = time, resident, heap
    return
end

function add_reading(resident = read_resident(), heap = Int(Base.gc_live_bytes()))
    while reading_count[] == MOST_READINGS
        reading_count[] = 0
        reading_gap[] *= 2
        for i in 1:MOST_READINGS
            keep_reading(readings[1, i], readings[2, i], readings[3, i])
        end
    end
    keep_reading(Int((time_ns() - readings_began[]) ÷ 1000), max(resident, 0), max(heap, 0))
end

# An object that nothing refers to is finalized after the next collection.
mutable struct Tick
    number::Int
end
const ticks, is_ticking, most_before = Ref(0), Ref(false), Ref(typemax(Int))
function tick(last::Tick)
    is_ticking[] && last.number == ticks[] || return
    # Julia knows how high the heap was before the collection, if that is its record.
    most = Int(Base.gc_num().max_memory)
    most > most_before[] && add_reading(read_resident(), most)
    most_before[] = most
    add_reading()
    finalizer(tick, Tick(ticks[] += 1))
    return
end
const first_tick = Ref(0)
