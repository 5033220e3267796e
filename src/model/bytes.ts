import { own } from './lenient.ts';

const UNIT_BYTES = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };
const UNIT_NAMES = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

/** `8192`, `8kb`, `1.5MB`. Zero, or anything that is no size, turns a setting off. */
export function parseBytes(size: unknown): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*([kmgt])?b?$/.exec(`${size}`.trim().toLowerCase()) ?? [];
  return Number(amount) * (own(UNIT_BYTES, unit) ?? 1) || undefined;
}

/** `950 B`, `1.5 MiB`, `142 MiB` */
export function byteSize(bytes: number): string {
  const step = Math.min(UNIT_NAMES.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const amount = bytes / 1024 ** step;
  return `${Number(amount.toFixed(amount < 100 ? 1 : 0))} ${UNIT_NAMES[step]}`;
}
