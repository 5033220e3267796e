/** Providers take 5 MB of base64. */
export const IMAGE_BYTES = 3 * 2 ** 20;
export const MOST_IMAGES = 4;

export interface Image {
  mimeType: string;
  /** Base64. */
  data: string;
}

const IMAGE_STARTS = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

/** By content, never by name: a provider refuses a mislabelled image, and would at every later turn. */
export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 12);
  return Object.entries(IMAGE_STARTS).find(([, pattern]) => pattern.test(start))?.[0];
}
