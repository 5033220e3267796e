import { closest, distance } from 'fastest-levenshtein';
import type { Finding } from '../model/finding.ts';
import { inEnglish, t } from '../model/language.ts';
import { isRecord, own } from '../model/lenient.ts';
import { NEWER_WORDS } from '../model/newer.ts';
import { isAtLeast, isUnchecked, type ProfileName } from '../model/release.ts';
import { NATIVE_KEYS } from './native-keys.ts';
import { KEY_RELEASES, keyColumnOf, LATER_KEYS, RELEASE_KEYS } from './release-keys.ts';
import { nativeOnlyAdvice, retiredSpelling } from './spellings.ts';
import { type ConfigNode, placeOf, toValue } from './tree.ts';

export interface Complaint {
  path: string[];
  finding: Finding;
  /** Whether the value still counts as set. */
  kept?: boolean;
}

export interface Judge {
  profile: ProfileName;
  /** The release that wrote the state, where known. */
  release?: string;
}

/** These gain keys with most releases, so a strange key in them says little unless the release was examined. */
const GROWING_SECTIONS = ['agents.defaults.compaction', 'tools.agentToAgent', 'tools.sessions'];
const CHECKED_SECTIONS = ['session', 'messages.queue', 'agents.defaults.contextPruning', ...GROWING_SECTIONS];

const TYPE_TESTS: Record<string, (value: unknown) => boolean> = {
  '<object>': isRecord,
  '<array>': Array.isArray,
  '<integer>': Number.isInteger,
  '<number>': (value) => typeof value === 'number',
  '<string>': (value) => typeof value === 'string',
  '<boolean>': (value) => typeof value === 'boolean',
};

const accepts = (alternatives: string[], value: unknown): boolean =>
  alternatives.some((one) => own(TYPE_TESTS, one)?.(value) ?? (typeof value !== 'object' && one === String(value)));

function columnsOf(pattern: string): readonly (string | null)[] {
  const accepted = own(RELEASE_KEYS, pattern);
  return typeof accepted === 'string' ? KEY_RELEASES.map(() => accepted) : (accepted ?? []);
}

export function suggestion(written: string, candidates: readonly string[]): string | undefined {
  const best = candidates.length > 0 ? closest(written, [...candidates]) : undefined;
  const isClose = best && distance(written.toLowerCase(), best.toLowerCase()) <= Math.max(2, best.length / 4);
  return isClose ? best : undefined;
}

export const notASetting = (setting: string, guess: string | undefined): Pick<Finding, 'message' | 'fix'> => ({
  message: t`${setting} is not a setting.`,
  fix: guess ? t`Did you mean "${guess}"?` : t`Remove it.`,
});

const maybeNewer = (setting: string): Pick<Finding, 'message' | 'fix'> => ({
  message: t`${setting} may be ${NEWER_WORDS}, which takes it as not set.`,
  fix: t`Nothing, if "openclaw config validate" passes.`,
});

class KeyChecker {
  readonly complaints: Complaint[] = [];
  private readonly column: number;

  constructor(private readonly judge: Judge) {
    this.column = keyColumnOf(judge.profile);
  }

  visitSections(node: ConfigNode, path: string[]): void {
    for (const [key, child] of node.children) {
      const setting = [...path, key].join('.');
      if (CHECKED_SECTIONS.includes(setting)) this.visit(child, [...path, key], setting);
      else if (CHECKED_SECTIONS.some((section) => section.startsWith(`${setting}.`))) {
        this.visitSections(child, [...path, key]);
      } else this.noteMistypedSection(child, path, key);
    }
  }

  /** Other sections are none of our business, unless the name is a slip away from one that is. */
  private noteMistypedSection(node: ConfigNode, parent: string[], key: string): void {
    // The first letter has to agree, or "hooks" would pass for "tools".
    const start = [...parent, key.charAt(0).toLowerCase()].join('.');
    const names = CHECKED_SECTIONS.filter((section) => section.startsWith(start)).flatMap(
      (section) => section.split('.')[parent.length] ?? [],
    );
    const guess = suggestion(key, names);
    if (!guess) return;
    const path = [...parent, key];
    const text = notASetting(path.join('.'), guess);
    const finding: Finding = { code: 'unknown-config-key', severity: 'warning', ...text, ...placeOf(node) };
    this.complaints.push({ path, kept: true, finding });
  }

  /** `pattern` is the path with `*` for names that the user chooses. */
  private visit(node: ConfigNode, path: string[], pattern: string): undefined {
    const setting = path.join('.');
    const value = toValue(node);
    const complain = (
      code: string,
      severity: Finding['severity'],
      text: Pick<Finding, 'message' | 'fix'>,
      kept = false,
    ): undefined => {
      this.complaints.push({ path, kept, finding: { code, severity, ...text, ...placeOf(node) } });
    };
    const isNative = this.column < 0;
    const advice = nativeOnlyAdvice(setting, value, this.judge.profile);
    if (isNative && (advice || NATIVE_KEYS.includes(setting))) return;
    const isLater = !isNative && isUnchecked(this.judge.release);
    if (isLater && LATER_KEYS.test(setting)) return;
    const columns = columnsOf(pattern);
    if (advice) return complain(columns.length > 0 ? 'invalid-config' : 'unknown-config-key', 'error', advice);

    const alternatives = (isNative ? columns : [columns[this.column]]).flatMap(
      (accepted) => accepted?.split('|') ?? [],
    );
    const retired = retiredSpelling(pattern, setting, value);
    const isAccepted = accepts(alternatives, value);
    // What OpenClaw has merely renamed is native state's own spelling.
    const passes = isAccepted && (retired?.onlyWhereRejected || (isNative && retired?.severity === 'info'));
    if (retired && !passes) {
      const severity = isAccepted ? retired.severity : this.certainty();
      const message = isAccepted ? retired.message : t`${retired.message} OpenClaw ${this.judge.profile} rejects it.`;
      complain('legacy-config-value', severity, { message, fix: retired.fix }, true);
    } else if (alternatives.length === 0) {
      // A channel that OpenClaw has no connector for is as good as any other in native state.
      if (isNative && pattern.startsWith('messages.queue.byChannel.')) return;
      const wasRetired = columns.slice(0, this.column).some(Boolean);
      if (!wasRetired && this.mayHave(pattern)) return;
      const text = wasRetired
        ? { message: t`${setting} is no longer a setting in OpenClaw ${this.judge.profile}.`, fix: t`Remove it.` }
        : this.unknownKey(setting, pattern);
      if (isLater && !wasRetired && !inEnglish(text.fix).startsWith('Did you mean'))
        return complain('unknown-config-key', 'info', maybeNewer(setting));
      return complain(wasRetired ? 'legacy-config-value' : 'unknown-config-key', this.certainty(), text);
    } else if (!isAccepted) {
      const expected = alternatives.join(', ').replace(/<(\w+)>/g, '$1');
      const guess = typeof value === 'string' ? suggestion(value, alternatives) : undefined;
      if (isLater && !guess)
        return complain('invalid-config', 'info', maybeNewer(`${setting}: ${JSON.stringify(value)}`));
      const fix = guess ? t`Did you mean "${guess}"?` : t`Expected: ${expected}.`;
      return complain('invalid-config', 'error', { message: t`${setting} cannot be ${JSON.stringify(value)}.`, fix });
    }
    const hasFreeNames = own(RELEASE_KEYS, `${pattern}.*`) !== undefined;
    if (node.kind === 'array' && !hasFreeNames) return;
    for (const [key, child] of node.children)
      this.visit(child, [...path, key], `${pattern}.${hasFreeNames ? '*' : key}`);
  }

  /** Whether a release that was not examined may well have a key that its nearest examined one lacks. */
  private mayHave(pattern: string): boolean {
    if (this.certainty() === 'error') return false;
    const { release = '' } = this.judge;
    const isLater = isAtLeast(release, KEY_RELEASES[this.column] ?? '');
    const comesNext = isLater && Boolean(columnsOf(pattern)[this.column + 1]);
    return comesNext || GROWING_SECTIONS.some((section) => pattern.startsWith(`${section}.`));
  }

  /** A release between the examined ones may have keys that none of them has. */
  private certainty(): Finding['severity'] {
    const examined = KEY_RELEASES[this.column];
    return examined === undefined || examined === this.judge.release ? 'error' : 'warning';
  }

  private unknownKey(setting: string, pattern: string): Pick<Finding, 'message' | 'fix'> {
    const since = KEY_RELEASES[columnsOf(pattern).findIndex(Boolean)];
    if (since)
      return { message: t`${setting} is not a setting before OpenClaw ${since}.`, fix: t`Remove it, or upgrade.` };
    const parent = pattern.slice(0, pattern.lastIndexOf('.') + 1);
    const known = [...Object.keys(RELEASE_KEYS), ...(this.column < 0 ? NATIVE_KEYS : [])];
    const siblings = known.filter((key) => key.startsWith(parent)).map((key) => key.slice(parent.length));
    const guess = suggestion(
      pattern.slice(parent.length),
      siblings.filter((key) => !key.includes('.')),
    );
    return notASetting(setting, guess);
  }
}

/** Holds the session, queue, pruning and compaction keys against what the release accepts. */
export function checkKeys(root: ConfigNode, judge: Judge): Complaint[] {
  const checker = new KeyChecker(judge);
  checker.visitSections(root, []);
  return checker.complaints;
}
