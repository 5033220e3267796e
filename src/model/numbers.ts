import { t, translatedCount } from './language.ts';

/** `41,880` */
export const grouped = (count: number): string => `${Math.round(count)}`.replace(/\B(?=(\d{3})+$)/g, ',');

export const percent = (ratio: number): string => `${Math.round(ratio * 100)}%`;

/** The nouns are written out where it is called, so that the catalogue can be checked against them. */
export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  translatedCount(count, noun, plural, `${grouped(count)} ${count === 1 ? noun : plural}`);

export const sumOf = <T>(items: readonly T[], amount: (item: T) => number): number =>
  items.reduce((sum, item) => sum + amount(item), 0);

/** `$12.40`, or `$0.0031` where cents would hide it. */
export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** `a, b, c` */
export const enumerated = (items: readonly string[]): string =>
  items.length > 0 ? items.reduce((a, b) => t`${a}, ${b}`) : '';

/** `a, b and c`, or past `most` of them `a, b and 7 more` */
export function listed(items: readonly string[], most = Infinity): string {
  const named = items.length > most + 1 ? [...items.slice(0, most), t`${grouped(items.length - most)} more`] : items;
  return named.length > 1 ? t`${enumerated(named.slice(0, -1))} and ${named.at(-1)}` : named.join();
}
