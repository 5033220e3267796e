import { bareLineParse, bareStoreParse, clawscope, race, state, timed } from './measure.js';
import { MAIN, NEEDLE } from './state.js';

const list = (on) => clawscope(on, ['session', 'list'], /agent:main:main/);
const search = (on) => clawscope(on, ['search', NEEDLE], /"snippet"/);
const doctor = (on) => clawscope(on, ['doctor'], /"findings"/);
const usage = (on) => clawscope(on, ['usage'], /cacheRead/);
const history = (on) => clawscope(on, ['session', 'history', MAIN], /toolResult/);
const context = (on) => clawscope(on, ['context', MAIN], /"charsBefore"/);
const replay = (on) => clawscope(on, ['context', MAIN, '--replay'], /cacheWrite/);

const typical = () => state(5000, 100);
const tenfoldTranscript = (command) => () => race(command(state(5, 1000)), command(state(5, 100)), 2);
const flat = (command) => () => race(command(state(5, 1000)), command(state(5, 2)), 11);

/** Without a network, so that OpenClaw reaches nothing. */
function openclawList({ dir }) {
  const words = [process.execPath, process.env.BENCH_OPENCLAW, 'sessions', '--json', '--limit', 'all'];
  return timed('unshare', ['--map-root-user', '--net', ...words], /agent:main:main/, { OPENCLAW_STATE_DIR: dir });
}

const JQ_LIST = 'to_entries | map({key} + (.value | {sessionId, updatedAt, totalTokens})) | sort_by(-.updatedAt)';

export const COMMAND_MEASUREMENTS = [
  ['list 5,000 sessions / bare parse of the store', 1, () => race(list(typical()), bareStoreParse(typical()), 11)],
  ['search / bare parse of every line', 0.7, () => race(search(typical()), bareLineParse(typical()), 5)],
  ['doctor / bare parse of every line', 1.5, () => race(doctor(typical()), bareLineParse(typical()), 5)],
  ['usage / bare parse of every line', undefined, () => race(usage(typical()), bareLineParse(typical()), 5)],
  ['history of 1 GB / of 2 MB', 1.3, flat(history)],
  ['context of 1 GB / of 2 MB', 1.3, flat(context)],
  ['list 50,000 sessions / 5,000', 10, () => race(list(state(50_000, 2)), list(typical()), 3)],
  ['doctor on 50,000 sessions / 5,000', 10, () => race(doctor(state(50_000, 2)), doctor(state(5000, 2)), 2)],
  ['search 1 GB / 100 MB', 10, tenfoldTranscript(search)],
  ['doctor on 1 GB / 100 MB', 10, tenfoldTranscript(doctor)],
  ['replay 1 GB / 100 MB', 10, tenfoldTranscript(replay)],
  [
    'list 5,000 sessions / jq',
    undefined,
    () => race(list(typical()), timed('jq', [JQ_LIST, typical().store], /agent:main:main/), 3),
  ],
  // OpenClaw writes to the directory that it lists, so it gets one of its own.
  ...(process.env.BENCH_OPENCLAW
    ? [
        [
          'list 5,000 sessions / openclaw sessions',
          undefined,
          () => race(list(typical()), openclawList(state(5000, 1)), 3),
        ],
      ]
    : []),
];
