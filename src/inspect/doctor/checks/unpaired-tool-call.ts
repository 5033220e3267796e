import { andMore, spotOf, type TranscriptCheck } from '../check.ts';

export const unpairedToolCall: TranscriptCheck = ({ digest: { unpaired } }) => {
  if (!unpaired) return undefined;
  const { tool, lacks, isSurvived } = unpaired.first;
  const fault =
    lacks === 'result'
      ? `The conversation moved on past a call to ${tool} that has no result.`
      : `A result of ${tool} answers no call.`;
  if (isSurvived) {
    const message = `${fault} The model has answered since, so it does no harm.${andMore(unpaired)}`;
    return {
      code: 'unpaired-tool-call',
      severity: 'info',
      message,
      fix: 'Nothing needs doing.',
      ...spotOf(unpaired.first),
    };
  }
  return {
    code: 'unpaired-tool-call',
    severity: 'warning',
    message: `${fault} A provider may reject every later request for it.${andMore(unpaired)}`,
    fix: 'If replies fail with a tool_use or tool_result error, compact or reset the session.',
    ...spotOf(unpaired.first),
  };
};
