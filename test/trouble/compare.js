import { groupedBy } from '../../src/model/collections.ts';

const chatOf = ({ channel, peer }) => `${channel}:${peer}`;

/** Sets what `trace` says against the truth, chat by chat and in order. */
export function compare(truth, traced, { allowsUnknown }) {
  const said = groupedBy(traced, chatOf);
  const differences = [];
  let unknown = 0;
  for (const message of truth) {
    const { outcome = 'not listed', text = message.text, cause = '' } = said.get(chatOf(message))?.shift() ?? {};
    if (outcome === 'unknown') unknown++;
    const agrees = outcome === message.outcome || ((allowsUnknown || message.wasCutOff) && outcome === 'unknown');
    if (agrees && message.text.endsWith(text.slice(-12))) continue;
    const was = `"${message.text}" in ${chatOf(message)} was ${message.outcome} ${message.script}`;
    differences.push(`${was}\n    trace: "${text}" ${outcome}. ${cause}`);
  }
  for (const extra of [...said.values()].flat()) differences.push(`Nobody wrote ${JSON.stringify(extra)}`);
  return { differences, unknown };
}
