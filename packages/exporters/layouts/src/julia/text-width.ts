import { cutText, textWidth } from "@profpipe/core";

/** Unlike a terminal, Julia gives spacing marks no column, and so must we to cut where it cuts. */
export function widthOf(text: string): number {
  return textWidth(text.replace(/\p{Mc}/gu, ""));
}

export function padEnd(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

export function cutEnd(text: string, width: number): string {
  return cutText(text, width, "end", widthOf);
}

export function cutStart(text: string, width: number): string {
  return cutText(text, width, "start", widthOf);
}
