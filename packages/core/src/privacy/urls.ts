// A query or a body gives way to its digest, so that scripts which differ only there stay apart.
const NOT_A_DIGEST = String.raw`(?!…[\da-f]{8})`;
/** What may follow a URL in a name or a sentence, as in `spin (URL:3:14)`. A baseline has `N` for a line. */
const TRAILER = String.raw`(?::(?:\d{1,9}|N)){0,2}[)\]}"',.:]{0,3}`;

/** The second form is a password with a bare `/`, `?` or `#`. Joining paths makes `//` one slash. */
const CREDENTIALS =
  /(?<=\w\w:\/\/)[^\s/?#]+@|(?<=\w\w:\/\/?)[^\s/:[]{0,99}:(?!\d*[/\\?#])[^\s@]{1,999}@/g;

/** A body may have spaces in it, so it reaches to the end of the text. */
const BODY = new RegExp(
  String.raw`(?<![\w:./-])(data:(?=(?:[\w.+-]+\/[\w.+-]+)?[;,])|javascript:(?=[^\s:]))` +
    String.raw`${NOT_A_DIGEST}(.+?)(?=(?:(?::\d{1,9}){1,2}\)?)?$)`,
  "is",
);

const AFTER_SCRIPT = String.raw`(?<=\.(?:[cm]?[jt]sx?|html?|vue|svelte|wasm).)`;
const PARAMETER = String.raw`(?<=\?)(?=[\w%.[\]-]+=)`;
const QUERY_OF_FILE = new RegExp(
  String.raw`([?#])(?:(?<=:\/\/[^?#]*.)|${AFTER_SCRIPT}|${PARAMETER})${NOT_A_DIGEST}(.+)`,
  "is",
);
/** Other schemes are left alone, since a source's address selects by its query: `store:a?last=1`. */
const QUERY_IN_TEXT = new RegExp(
  String.raw`([?#])(?:(?<=\b(?:https?|wss?|ftps?|file):\/[^\s?#]*.)|${AFTER_SCRIPT}|` +
    String.raw`${PARAMETER}(?:(?<=(?:^|[\s("'])\/[^\s?]*.)|(?=[^\s?]*password=)))` +
    String.raw`${NOT_A_DIGEST}(\S+?)(?=${TRAILER}(?:\s|$))`,
  "gi",
);

const MAY_BE_PRIVATE = /[?#@]|data:|javascript:/i;

/**
 * A name or a message without the credentials, queries and fragments of its URLs, or the body of a
 * `data:` URL. Doing it twice changes nothing more.
 *
 * @example `https://ada:secret@host/app.js?key=1` becomes `https://host/app.js?…` and eight digits.
 */
export function redactUrls(text: string): string {
  return redact(text, QUERY_IN_TEXT);
}

/** As {@link redactUrls}, for a text that is one path or URL. */
export function redactFile(file: string): string {
  return redact(file, QUERY_OF_FILE);
}

/** For the name of an input. A file may well be called `profile?seconds=30`. */
export function redactSource(source: string): string {
  return /^[a-z][\w+.-]+:/i.test(source) ? redactUrls(source) : source;
}

function redact(text: string, query: RegExp): string {
  if (!MAY_BE_PRIVATE.test(text)) return text;
  const hide = (_: string, start: string, data: string): string => `${start}…${digestOf(data)}`;
  return text.replace(BODY, hide).replace(CREDENTIALS, "").replace(query, hide);
}

/** FNV-1a. Stores and baselines have these digests, so it must not change. */
function digestOf(text: string): string {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(text)) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}
