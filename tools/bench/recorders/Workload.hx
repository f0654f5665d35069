/** Rounds of JSON and XML work, as many as the first argument says. Prints their seconds. **/
class Workload {
	static function main() {
		var rounds = Std.parseInt(Sys.args()[0]);
		var json = haxe.Json.stringify([for (i in 0...1000) {id: i, name: 'unit $i', at: [i / 3, i / 7]}]);
		var xml = "<map>" + [for (i in 0...1000) '<tile id="$i"><kind>grass</kind></tile>'].join("") + "</map>";
		#if track
		Profpipe.track();
		#end
		var start = Sys.time();
		for (_ in 0...rounds) {
			haxe.Json.stringify(haxe.Json.parse(json));
			Xml.parse(xml).toString();
		}
		var seconds = Sys.time() - start;
		#if track
		Profpipe.dumpTracking(Sys.args()[1]);
		#end
		Sys.println(seconds);
	}
}
