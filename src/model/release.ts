import { BadInput } from './errors.ts';
import { t } from './language.ts';

/** The profiles that stand for OpenClaw's releases, oldest first. */
export const RELEASE_PROFILES = ['2026.3', '2026.5', '2026.6', '2026.7', '2026.8', '2026.9'] as const;
export type ReleaseProfile = (typeof RELEASE_PROFILES)[number];

export const PROFILE_NAMES = ['native', ...RELEASE_PROFILES] as const;
export type ProfileName = (typeof PROFILE_NAMES)[number];

const FIRST_RELEASE: Record<ReleaseProfile, string> = {
  '2026.3': '0.0',
  '2026.5': '2026.4.25',
  '2026.6': '2026.6',
  '2026.7': '2026.7',
  '2026.8': '2026.8',
  '2026.9': '2026.9',
};

function releaseNumber(release: string): number | undefined {
  const [, year, month, patch = '0'] = /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:[-+].*)?$/.exec(release.trim()) ?? [];
  return year === undefined ? undefined : Number(year) * 1e6 + Number(month) * 1e3 + Number(patch);
}

export function isAtLeast(release: string, first: string): boolean {
  return (releaseNumber(release) ?? -1) >= (releaseNumber(first) ?? 0);
}

/** The last release that clawscope was run against. What came later is known from its source and docs, or not at all. */
export const LAST_CHECKED_RELEASE = '2026.9.6';

export const isUnchecked = (release: string | undefined): boolean =>
  release !== undefined && !isAtLeast(LAST_CHECKED_RELEASE, release);

export function nearestProfile(release: string): ReleaseProfile | undefined {
  return RELEASE_PROFILES.findLast((profile) => isAtLeast(release, FIRST_RELEASE[profile]));
}

export function parseRules(name: string): ProfileName {
  const profile = name === 'native' ? name : nearestProfile(name);
  if (profile) return profile;
  throw new BadInput('bad-rules', t`"${name}" names no rules.`, t`Use --rules native, or a release such as 2026.7.35.`);
}
