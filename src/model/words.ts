/** The items whose text holds every typed word, in any case. */
export function havingWords<T>(items: readonly T[], typed: string, textOf: (item: T) => string): readonly T[] {
  if (typed === '') return items;
  const words = typed.toLowerCase().split(/\s+/);
  return items.filter((item) => {
    const text = textOf(item).toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
