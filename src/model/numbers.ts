/** `41,880` */
export const grouped = (count: number): string => `${Math.round(count)}`.replace(/\B(?=(\d{3})+$)/g, ',');

export const percent = (ratio: number): string => `${Math.round(ratio * 100)}%`;

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${grouped(count)} ${count === 1 ? noun : plural}`;

export const sumOf = <T>(items: readonly T[], amount: (item: T) => number): number =>
  items.reduce((sum, item) => sum + amount(item), 0);

/** `$12.40`, or `$0.0031` where cents would hide it. */
export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** `a, b and c`, or past `most` of them `a, b and 7 more` */
export function listed(items: readonly string[], most = Infinity): string {
  const named = items.length > most + 1 ? [...items.slice(0, most), `${grouped(items.length - most)} more`] : items;
  return named.length > 1 ? `${named.slice(0, -1).join(', ')} and ${named.at(-1)}` : named.join();
}
