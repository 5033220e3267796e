import JSON5 from 'json5';
import type { Finding, Severity } from '../model/finding.ts';
import { t } from '../model/language.ts';
import { isRecord, own } from '../model/lenient.ts';
import type { ProfileName } from '../model/release.ts';
import { NATIVE_KEYS } from './native-keys.ts';
import { keyColumnOf, RELEASE_KEYS } from './release-keys.ts';

type Advice = Pick<Finding, 'message' | 'fix' | 'snippet'>;

export const OPENCLAW_PRUNING = 'agents.defaults.contextPruning';
/** What is left of 80 columns beside a finding's labels. */
const SNIPPET_COLUMNS = 73;

/** JSON5 in which whatever fits on a line stays on one. `used` is what stands in front of it on its line. */
function laidOut(value: unknown, indent: string, used: number): string {
  const inline = JSON5.stringify(value, { space: 2, quote: '"' })
    .replace(/(\[)\n */g, '$1')
    .replace(/,\n *\]/g, ']')
    .replace(/,\n *\}/g, ' }')
    .replace(/\n */g, ' ');
  if (used + inline.length <= SNIPPET_COLUMNS || typeof value !== 'object' || value === null) return inline;
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const rows = Object.entries(value).map(([key, child]) => {
    const start = inner + (isList ? '' : `${/^[a-z_]\w*$/i.test(key) ? key : JSON.stringify(key)}: `);
    return `${start}${laidOut(child, inner, start.length)},`;
  });
  return [isList ? '[' : '{', ...rows, indent + (isList ? ']' : '}')].join('\n');
}

/** Config text that sets `setting` to `value`. */
export function configSnippet(setting: string | readonly string[], value: unknown): string {
  const path = typeof setting === 'string' ? setting.split('.') : setting;
  return laidOut(
    path.reduceRight((inner, key) => ({ [key]: inner }), value),
    '',
    0,
  );
}

/** Whether the profile takes this session, queue, pruning or compaction key. */
export function acceptsKey(profile: ProfileName, setting: string): boolean {
  const accepted = own(RELEASE_KEYS, setting);
  const column = keyColumnOf(profile);
  return Array.isArray(accepted) && column >= 0 ? accepted[column] !== null : accepted !== undefined;
}

/** Pruning settings in OpenClaw's spelling, without those that the release does not take. */
export function openClawPruning(settings: unknown, profile: ProfileName): Record<string, unknown> {
  const renamed = Object.entries(isRecord(settings) ? settings : {}).map(
    ([key, value]) => [key === 'toolFilters' ? 'tools' : key, value] as const,
  );
  return Object.fromEntries(renamed.filter(([key]) => acceptsKey(profile, `${OPENCLAW_PRUNING}.${key}`)));
}

/** What to write instead, if this is a spelling that only native state takes. */
export function nativeOnlyAdvice(setting: string, value: unknown, profile: ProfileName): Advice | undefined {
  const message = t`OpenClaw refuses to start with ${setting}; only clawscope's native state takes it.`;
  const rewrite = (target: string, replacement: unknown): Advice => ({
    message,
    fix: t`Write it as ${target}${isRecord(replacement) ? '.' : `: ${JSON.stringify(replacement)}`}`,
    snippet: configSnippet(target, replacement),
  });
  switch (setting) {
    case 'session.pruning':
      return rewrite(OPENCLAW_PRUNING, openClawPruning(value, profile));
    case `${OPENCLAW_PRUNING}.toolFilters`:
      return rewrite(`${OPENCLAW_PRUNING}.tools`, value);
    case 'session.dmScope':
      if (value !== 'direct') return undefined;
      return { ...rewrite(setting, 'main'), message: t`OpenClaw refuses to start with session.dmScope "direct".` };
    case 'session.sendPolicy.allowedTargets':
      return {
        message,
        fix: t`Remove it. OpenClaw limits sends with session.sendPolicy.default and rules, by chat type or key prefix.`,
        snippet: configSnippet('session.sendPolicy', { default: 'deny', rules: rulesAllowing(value) }),
      };
    default:
      return NATIVE_KEYS.includes(setting) ? { message, fix: t`Remove it: OpenClaw has no counterpart.` } : undefined;
  }
}

function rulesAllowing(kinds: unknown): object[] {
  const matches: Record<string, object[]> = {
    main: [{ chatType: 'direct' }],
    group: [{ chatType: 'group' }, { chatType: 'channel' }],
    cron: [{ keyPrefix: 'cron:' }],
    hook: [{ keyPrefix: 'hook:' }],
    node: [{ keyPrefix: 'node-' }],
  };
  const allowed = (Array.isArray(kinds) ? kinds : []).flatMap((kind) => own(matches, String(kind)) ?? []);
  return allowed.map((match) => ({ action: 'allow', match }));
}

interface Retired extends Advice {
  /** Where it is still accepted. */
  severity: Severity;
  onlyWhereRejected?: boolean;
}

export function retiredSpelling(pattern: string, setting: string, value: unknown): Retired | undefined {
  if (pattern === 'session.resetByType.dm') {
    return { message: t`${setting} is a retired spelling.`, fix: t`Rename "dm" to "direct".`, severity: 'info' };
  }
  const retire = (instead: string, severity: Severity, onlyWhereRejected = false): Retired => ({
    message: t`${setting} "${value}" is a retired spelling.`,
    fix: t`Write "${instead}".`,
    severity,
    onlyWhereRejected,
  });
  if (pattern === 'session.sendPolicy.rules.*.match.chatType' && value === 'dm') return retire('direct', 'info');
  if (pattern !== 'messages.queue.mode' && !pattern.startsWith('messages.queue.byChannel.')) return undefined;
  if (value === 'queue') return retire('steer', 'warning');
  return value === 'steer-backlog' || value === 'steer+backlog' ? retire('followup', 'info', true) : undefined;
}
