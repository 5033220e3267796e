import type { CureStep } from '../model/cure.ts';
import type { Failure } from '../model/errors.ts';
import { type Finding, faultOf } from '../model/finding.ts';
import { breathe, type Job } from '../model/time.ts';
import { type Attempt, performOne, proposeOne } from './batch.ts';
import type { Controller } from './controller.ts';

/** A lock is in the way of the rest, and a session that is reset before the config changes would be shared again. */
const ORDER: readonly CureStep['action'][] = [
  'unlock',
  'rebuild',
  'configure',
  'unpin-model',
  'reset',
  'rewind',
  'repair',
  'set-notes-aside',
];

/** Each of these replaces the transcript, and does all that the ones after it would. */
const REPLACING: readonly CureStep['action'][] = ['reset', 'rewind', 'repair'];

type PlannedStep = Attempt<CureStep>;

export interface PlannedCure {
  finding: Finding;
  /** Shared with other fixes that need the same. */
  steps: PlannedStep[];
  /** Its steps worked and left no doubt, and a second look no longer finds the fault. */
  done: boolean;
}

export interface CurePlan {
  fixes: PlannedCure[];
  /** Each once, in the order in which they are taken. */
  steps: PlannedStep[];
  /** Why a finding's cure cannot be taken now. */
  obstacles: Map<Finding, Failure>;
}

/** Steps with one place are taken as one. */
function placeOf(step: CureStep): string {
  const subject =
    'target' in step
      ? `${step.target.agentId} ${step.target.key}`
      : 'file' in step
        ? step.file
        : 'store' in step && step.store;
  return `${REPLACING.includes(step.action) ? 'transcript' : step.action} ${subject}`;
}

function joined(one: CureStep | undefined, other: CureStep): CureStep {
  if (one?.action === 'configure' && other.action === 'configure') {
    const changes = new Map([...one.changes, ...other.changes].map((change) => [change.path.join('\n'), change]));
    return { action: 'configure', changes: [...changes.values()], unlinked: one.unlinked ?? other.unlinked };
  }
  if (other.action === 'reset' && other.partsPeople) return other;
  return one && ORDER.indexOf(one.action) <= ORDER.indexOf(other.action) ? one : other;
}

/** Changes nothing. A cure is taken whole or not at all. */
export async function planCures(
  controller: Controller,
  findings: readonly Finding[],
  job: Job & { dryRun?: boolean } = {},
): Promise<CurePlan> {
  const proposed = new Map<string, PlannedStep>();
  async function propose(step: CureStep): Promise<PlannedStep> {
    const name = JSON.stringify(step);
    const attempt = proposed.get(name) ?? (await proposeOne(controller, step, job.dryRun));
    proposed.set(name, attempt);
    return attempt;
  }
  if (!job.dryRun) controller.assertNothingSupposed();
  const curable = findings.filter(({ cure }) => cure && cure.steps.length > 0);
  const [obstacles, wanted] = [new Map<Finding, Failure>(), new Map<string, CureStep>()];
  for (const [index, finding] of curable.entries()) {
    const steps = finding.cure?.steps ?? [];
    let failure: Failure | undefined;
    for (const step of steps) failure ??= (await propose(step)).failure;
    if (failure) obstacles.set(finding, failure);
    else for (const step of steps) wanted.set(placeOf(step), joined(wanted.get(placeOf(step)), step));
    job.onProgress?.(index + 1, curable.length);
    await breathe(job.signal);
  }
  const steps = new Map<string, PlannedStep>();
  for (const [place, step] of [...wanted].sort(([, a], [, b]) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action)))
    steps.set(place, await propose(step));
  const stepsOf = ({ cure }: Finding): PlannedStep[] =>
    cure?.steps.flatMap((step) => steps.get(placeOf(step)) ?? []) ?? [];
  const fixes = curable
    .filter((finding) => !obstacles.has(finding))
    .map((finding) => ({ finding, steps: stepsOf(finding), done: false }));
  return { fixes, steps: [...steps.values()], obstacles };
}

/** The second look. */
interface Examiner extends Pick<Job, 'onProgress'> {
  /** Takes a new look at the state. */
  refresh(): Promise<unknown>;
  examine(): Promise<Finding[]>;
}

interface Cured extends CurePlan {
  remaining: Finding[];
}

const MOST_AT_ONCE = 64;

/** Rewinds and repairs of different transcripts are taken side by side, so that one write of the store serves many. */
function inGroups(steps: readonly PlannedStep[]): PlannedStep[][] {
  const transcriptOf = ({ write, proposal }: PlannedStep): string | undefined =>
    proposal?.via === 'engine' && (write.action === 'rewind' || write.action === 'repair')
      ? write.target.sessionId
      : undefined;
  const groups: PlannedStep[][] = [];
  for (const step of steps) {
    const group = groups.at(-1) ?? [];
    const ids = [...group, step].map(transcriptOf);
    const joins =
      group.length > 0 && ids.length <= MOST_AT_ONCE && !ids.includes(undefined) && new Set(ids).size === ids.length;
    if (joins) group.push(step);
    else groups.push([step]);
  }
  return groups;
}

/** Takes the steps, and examines again. A step that fails ends the cures that need it, and no other. */
export async function performCures(controller: Controller, plan: CurePlan, examiner: Examiner): Promise<Cured> {
  const taken = new Map<PlannedStep, PlannedStep>();
  const now = (step: PlannedStep): PlannedStep => taken.get(step) ?? step;
  await controller.toTheEnd(async () => {
    let done = 0;
    for (const steps of inGroups(plan.steps)) {
      const wanted = steps.filter((step) =>
        plan.fixes.some((fix) => fix.steps.includes(step) && !fix.steps.some((one) => now(one).failure)),
      );
      await Promise.all(wanted.map(async (step) => taken.set(step, await performOne(controller, step))));
      await examiner.refresh();
      done += steps.length;
      examiner.onProgress?.(done, plan.steps.length);
    }
  });
  const remaining = await examiner.examine();
  const left = new Set(remaining.map(faultOf));
  const fixes = plan.fixes.map(({ finding, steps }) => ({
    finding,
    steps: steps.map(now),
    done: steps.map(now).every(({ result }) => result && !result.doubt) && !left.has(faultOf(finding)),
  }));
  return { ...plan, fixes, steps: plan.steps.map(now), remaining };
}
