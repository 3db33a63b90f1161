// Type-ahead over option names.

/** Drops case and accents, and turns the separators in names like "golden_retriever" into spaces. */
export const fold = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/[\s_/(),-]+/g, " ").trim();

/** The options that fit, best first: the whole name, its start, the starts of words, then anywhere. */
export function matching(options, typed) {
  const query = fold(typed);
  if (!query) return options;
  const words = query.split(" ");
  const ranks = [[], [], [], [], []];
  for (const option of options) {
    const name = option.folded;
    if (option.name === typed.trim()) ranks[0].push(option);
    else if (name === query) ranks[1].push(option);
    else if (name.startsWith(query)) ranks[2].push(option);
    else if (words.every((word) => ` ${name}`.includes(` ${word}`))) ranks[3].push(option);
    else if (words.every((word) => name.includes(word))) ranks[4].push(option);
  }
  return ranks.flat();
}

/** The digits that would carry on a name, as 4 does after "boeing 7". Those are typed, and choose nothing. */
export function digitsInNames(options, typed) {
  const gap = /[\s_/(),-]$/.test(typed) && fold(typed) ? " " : "";
  const start = fold(typed) + gap;
  const numbered = options.filter((option) => /\d/.test(option.folded));
  const continues = (digit) => (option) =>
    start ? ` ${option.folded}`.includes(` ${start}${digit}`) : option.folded.startsWith(digit);
  return [..."0123456789"].filter((digit) => numbered.some(continues(digit)));
}
