// Haxe's JSON library prints and parses a list. The argument is a number of further steps.
class Work {
	static function planted(steps:Int) {
		var hash = 1;
		for (i in 0...steps)
			hash = hash * 31 + i;
		return hash;
	}

	static function main() {
		final rows = [for (i in 0...100) {id: i, name: 'row$i'}];
		for (_ in 0...50)
			haxe.Json.parse(haxe.Json.stringify(rows));
		Sys.println(planted(Std.parseInt(Sys.args()[0])));
	}
}
