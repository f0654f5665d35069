// Captures allocations, game frames and memory on HashLink 1.11 and later, for profpipe. It needs
// nothing but Haxe itself, and compiles to nothing on other targets.
// MIT licence: copy it into your project if you like.
//
//     Profpipe.track();
//     play();
//     Profpipe.dumpTracking("track.dump");
//
// See profpipe's docs/reference/hashlink.md.
#if hl
class Profpipe {
	/** The VM collects a stack in a buffer of this size, and does not check the depth against it. **/
	static inline var MAX_DEPTH = 256;

	// Bits of the tracker.
	static inline var ALLOCS = 1;
	static inline var CASTS = 2;
	static inline var FIELDS = 4;

	// Events of the CPU profiler.
	static inline var END_FRAME = 0;
	static inline var MARK = 1;
	static inline var PAUSE_THREAD = -1;
	static inline var RESUME_THREAD = -2;

	static var hasCast = false;
	/** The tracker's depth, or 0 before the first `track`. **/
	static var deepest = 0;

	/** The collector's bytes in the stretches of tracking that have ended, and at the latest's start. **/
	static var collected = 0.;
	static var collectedBefore = 0.;
	static var isTracking = false;

	/**
		Starts to count allocations, casts and dynamic field accesses on all threads, with stacks of
		up to `depth` frames (256 at most).
	**/
	public static function track(depth = 64):Void {
		deepest = depth < 1 ? 1 : depth > MAX_DEPTH ? MAX_DEPTH : depth;
		hl.Profile.setMaxDepth(deepest);
		if (!isTracking) collectedBefore = collectorBytes();
		isTracking = true;
		hl.Profile.globalBits = new haxe.EnumFlags(ALLOCS | CASTS | FIELDS);
	}

	/** Stops counting until the next `track`. The counts are kept. **/
	public static function stopTracking():Void {
		hl.Profile.stop();
		if (isTracking) collected += collectorBytes() - collectedBefore;
		isTracking = false;
	}

	/** Writes all that has been counted so far. **/
	public static function dumpTracking(path = "track.dump"):Void {
		unrecorded(writeTracking, path);
	}

	/** Collects garbage, then writes the heap. **/
	public static function dumpMemory(path = "hlmemory.dump"):Void {
		unrecorded(writeMemory, path);
	}

	/** Names the part of the game frame that begins here, in a CPU profile. **/
	public static function mark(name:String):Void {
		send(MARK, name == null ? null : @:privateAccess name.bytes, name == null ? 0 : name.length * 2);
	}

	/** Ends a game frame, and its last part, in a CPU profile. **/
	public static function endFrame():Void {
		send(END_FRAME, null, 0);
	}

	/**
		An event waits for the sampler, and profpipe leaves out the samples that have this class in their
		stack. HashLink loses a stack's innermost function, so it takes two.
	**/
	static function send(code:Int, data:hl.Bytes, length:Int):Void {
		event(code, data, length);
	}

	/** Unlike `hl.Gc.stats`, this allocates nothing. **/
	static function collectorBytes():Float {
		var bytes = 0., count = 0., memory = 0.;
		@:privateAccess hl.Gc._stats(bytes, count, memory);
		return bytes;
	}

	static function unrecorded(write:String->Void, path:String):Void {
		var bits = hl.Profile.globalBits;
		var wasTracking = isTracking;
		stopTracking();
		event(PAUSE_THREAD, null, 0);
		var error:Dynamic = null;
		try write(path) catch (thrown:Dynamic) error = thrown;
		event(RESUME_THREAD, null, 0);
		if (wasTracking) collectedBefore = collectorBytes();
		isTracking = wasTracking;
		hl.Profile.globalBits = bits;
		if (error != null) hl.Api.rethrow(error);
	}

	static function writeMemory(path:String):Void {
		hl.Gc.major();
		hl.Gc.dumpMemory(path);
	}

	static function writeTracking(path:String):Void {
		// This waits for threads to leave the tracker. One that is still in it deadlocks `getData`.
		hl.Gc.major();
		if (!hasCast) addCast();
		// No reset: after one, the VM loses the counts of call sites that it has seen before.
		var rows = hl.Profile.getData(false, false);
		rows.remove(Lambda.find(rows, row -> row.t == hl.Type.getDynamic(Profpipe)));
		writeRows(rows, path);
		// Nothing may stay for a memory dump to find, and stale words on the stack still point here.
		while (rows.length > 0) rows.pop().stack.resize(0);
		@:privateAccess hl.Profile.buf = null;
		@:privateAccess hl.Profile.KINDS = null;
	}

	/** Writes the format of `hl.Profile.dump`, which cannot leave out the row of `addCast`. **/
	static function writeRows(rows:Array<hl.Profile.Result>, path:String):Void {
		var allocs = 0, bytes = 0, casts = 0, fields = 0;
		for (row in rows) switch row.kind {
			case Alloc:
				allocs += row.count;
				bytes += row.info;
			case Cast: casts += row.count;
			case _: fields += row.count;
		}
		var file = sys.io.File.write(path);
		if (deepest > 0) file.writeString('profpipe 1: depth $deepest, the collector gave out $collected bytes\n');
		if (rows.length == 0) file.writeString("Nothing\n");
		if (allocs != 0) file.writeString('$allocs total allocs ($bytes bytes)\n');
		if (casts != 0) file.writeString('$casts total casts\n');
		if (fields != 0) file.writeString('$fields total dynamic accesses/calls\n');
		for (row in rows) {
			var hits = StringTools.lpad('${row.count}', " ", 5) + " " + row.t;
			file.writeString(switch row.kind {
				case Alloc: 'alloc    $hits (${row.info} bytes)\n';
				case Cast: 'cast     $hits\n';
				case _: 'dynfield $hits.${hl.Profile.getFieldName(row.info)}\n';
			});
			for (frame in row.stack) file.writeString('\t\t\t\t$frame\n');
		}
		file.close();
	}

	/** The VM crashes when it lists allocations and dynamic fields with no cast between them. **/
	static function addCast():Void {
		var bits = hl.Profile.threadBits;
		hl.Profile.globalBits = hl.Profile.threadBits = new haxe.EnumFlags(CASTS);
		Reflect.compare(Profpipe, Profpipe); // The tracker counts this as a cast.
		hl.Profile.stop();
		hl.Profile.threadBits = bits;
		hasCast = true;
	}

	/** `hl.Profile.event` throws unless the program was compiled with `-D hl-ver`. **/
	@:hlNative("std", "sys_profile_event")
	static function event(code:Int, data:hl.Bytes, length:Int):Void {}
}
#else
extern class Profpipe {
	static inline function track(depth:Int = 64):Void {}
	static inline function stopTracking():Void {}
	static inline function dumpTracking(path:String = "track.dump"):Void {}
	static inline function dumpMemory(path:String = "hlmemory.dump"):Void {}
	static inline function mark(name:String):Void {}
	static inline function endFrame():Void {}
}
#end
