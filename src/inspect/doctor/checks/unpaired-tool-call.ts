import { andMore, spotOf, type TranscriptCheck } from '../check.ts';

export const unpairedToolCall: TranscriptCheck = ({ digest: { unpaired } }) => {
  if (!unpaired) return undefined;
  const { tool, lacks } = unpaired.first;
  const fault =
    lacks === 'result'
      ? `The conversation moved on past a call to ${tool} that has no result.`
      : `A result of ${tool} answers no call.`;
  return {
    code: 'unpaired-tool-call',
    severity: 'warning',
    message: `${fault} A provider may reject every later request for it.${andMore(unpaired)}`,
    fix: 'If replies fail with a tool_use or tool_result error, compact or reset the session.',
    ...spotOf(unpaired.first),
  };
};
