import { chosenSources } from '../../inspect/sessions/why-empty.ts';
import { type DiskUse, diskUseOf, TABLE_OF_KIND, totalOf } from '../../inspect/status/disk-use.ts';
import { byteSize, parseBytes } from '../../model/bytes.ts';
import type { Finding } from '../../model/finding.ts';
import { t } from '../../model/language.ts';
import { sumOf } from '../../model/numbers.ts';
import type { SessionSource } from '../../model/source.ts';
import { MINUTE } from '../../model/time.ts';
import type { StateCheck, Survey, TranscriptCheck } from './check.ts';

const TRANSCRIPT_LIMIT = 'agents.defaults.compaction.maxActiveTranscriptBytes';
const DEFAULT_LIMIT = 10 * 2 ** 20;

export const oversizedTranscript: TranscriptCheck = ({ installation: { config }, digest: { bytes = 0 } }) => {
  const configured = parseBytes(config.settings.agents?.defaults?.compaction?.maxActiveTranscriptBytes);
  const limit = configured ?? DEFAULT_LIMIT;
  if (bytes <= limit) return undefined;
  return {
    code: 'oversized-transcript',
    severity: 'warning',
    message: t`The transcript is ${byteSize(bytes)}, over ${configured ? t`the ${byteSize(limit)} of ${TRANSCRIPT_LIMIT}` : byteSize(limit)}.`,
    fix: t`Reset the session; its history is archived. Compaction alone does not shrink the file.`,
  };
};

const DISK_LIMIT = 'session.maintenance.maxDiskBytes';
const DEFAULT_BUDGET = 2 ** 30;
/** Measuring asks for the size of every file, and disks fill slowly. */
const MEASURED_EVERY_MS = 10 * MINUTE;

const FIXES = {
  trajectories: t`Trajectories are diagnostics, not conversation. OPENCLAW_TRAJECTORY=0 in the environment of the gateway stops them.`,
  archives: t`Move the old archives elsewhere, or let "openclaw sessions cleanup" remove them; try it with --dry-run first.`,
  wal: t`The -wal file shrinks once nothing holds the database open: end other readers, and restart the gateway.`,
  free: t`With the gateway stopped, "openclaw doctor --session-sqlite compact --session-sqlite-all-agents" gives free pages back.`,
  other: t`Reset the largest sessions, and see what "openclaw sessions cleanup --dry-run" would remove.`,
};

type Part = [name: string, bytes: number, fix: string];

async function partsOf({ tables }: SessionSource, use: DiskUse, signal?: AbortSignal): Promise<Part[]> {
  const sizes = [...((await tables?.sizes(undefined, signal).catch(() => signal?.throwIfAborted())) ?? [])];
  const fixFor = (table: string): string =>
    table === TABLE_OF_KIND.trajectories
      ? FIXES.trajectories
      : table === TABLE_OF_KIND.archives
        ? FIXES.archives
        : FIXES.other;
  const inTables = sumOf(sizes, ([, bytes]) => bytes);
  // Pages are never quite full, so only a remainder far past the data says something.
  const rest = use.database > 4 * inTables ? use.database - inTables : 0;
  return [
    ['transcripts', use.live, FIXES.other],
    ['archives', use.archives, FIXES.archives],
    [t`trajectory files`, use.trajectories, FIXES.trajectories],
    [t`the database's -wal file`, use.wal, FIXES.wal],
    [t`free pages and indexes`, rest, FIXES.free],
    ...sizes.map(([table, bytes]): Part => [t`the table ${table}`, bytes, fixFor(table)]),
  ];
}

async function examineSize(
  source: SessionSource,
  configured: number | undefined,
  signal?: AbortSignal,
): Promise<Finding[]> {
  const use = await diskUseOf(source, signal);
  const budget = configured ?? DEFAULT_BUDGET;
  if (!use || totalOf(use) <= budget) return [];
  const [name, bytes, fix] = (await partsOf(source, use, signal)).reduce((a, b) => (b[1] > a[1] ? b : a));
  return [
    {
      code: 'store-over-budget',
      severity: 'warning',
      message: t`The sessions of agent ${source.agentId} take ${byteSize(totalOf(use))}, over ${configured ? t`the ${byteSize(budget)} of ${DISK_LIMIT}` : byteSize(budget)}. The largest part is ${name}, at ${byteSize(bytes)}.`,
      fix: t`${fix} Or ${configured ? t`raise` : t`set`} ${DISK_LIMIT}, past which OpenClaw removes old sessions.`,
      file: source.location,
    },
  ];
}

const measured = new WeakMap<SessionSource, { at: number; budget?: number; findings: Finding[] }>();

async function findingsFor(source: SessionSource, { installation, now, signal }: Survey): Promise<Finding[]> {
  const budget = parseBytes(installation.config.written(DISK_LIMIT));
  const known = measured.get(source);
  if (known && known.budget === budget && Math.abs(now - known.at) < MEASURED_EVERY_MS) return known.findings;
  const findings = await examineSize(source, budget, signal);
  measured.set(source, { at: now, budget, findings });
  return findings;
}

export const storeOverBudget: StateCheck = async (survey) =>
  (await Promise.all(chosenSources(survey.installation).map((source) => findingsFor(source, survey)))).flat();
