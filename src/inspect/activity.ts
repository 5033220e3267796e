import type { ActivityReport } from '../model/queue.ts';
import type { Installation } from '../storage/installation.ts';

/** What is running and waiting, from the files and from what a gateway reported as `live`. */
export async function readActivity(_installation: Installation, live?: ActivityReport): Promise<ActivityReport> {
  return live ?? { observable: false, note: 'OpenClaw keeps its queue in memory.', sessions: [] };
}
