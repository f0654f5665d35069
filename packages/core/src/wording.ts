/** Names an option in a sentence, with a value or a placeholder for one. `false` turns it off. */
export type Spell = (option: string, value?: string | number | false) => string;

/** A sentence. One that names options is a function, so that each host can spell them its own way. */
export type Wording = string | ((spell: Spell) => string);

/** As a program gives an option: `maxDepth: 3`. */
export const asOption: Spell = (option, value) =>
  value === undefined ? `\`${option}\`` : `\`${option}: ${value}\``;

/** As a command line does: `--max-depth 3`. */
export const asFlag: Spell = (option, value) => {
  if (value === false) return `--no-${dashed(option)}`;
  return value === undefined ? `--${dashed(option)}` : `--${dashed(option)} ${value}`;
};

export function spelled(wording: Wording, spell: Spell = asOption): string {
  return typeof wording === "string" ? wording : wording(spell);
}

/** `maxDepth` as `max-depth`. */
export function dashed(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}
