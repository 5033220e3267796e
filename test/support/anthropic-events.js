export const sse = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);

export function anthropicEvents({ text, call, stop, first }) {
  const usage = { input_tokens: 10, cache_read_input_tokens: 900, cache_creation_input_tokens: 90, output_tokens: 1 };
  const [block, delta, pieces] = call
    ? [
        { type: 'tool_use', id: 'toolu_1', name: call.name, input: {} },
        (partial_json) => ({ type: 'input_json_delta', partial_json }),
        JSON.stringify(call.input),
      ]
    : [{ type: 'text', text: '' }, (piece) => ({ type: 'text_delta', text: piece }), text];
  const index = first ? 1 : 0;
  return sse([
    { type: 'message_start', message: { id: 'msg_1', type: 'message', role: 'assistant', content: [], usage } },
    ...(first
      ? [
          { type: 'content_block_start', index: 0, content_block: first },
          { type: 'content_block_stop', index: 0 },
        ]
      : []),
    { type: 'content_block_start', index, content_block: block },
    ...(pieces.match(/.{1,5}/gsu) ?? []).map((piece) => ({ type: 'content_block_delta', index, delta: delta(piece) })),
    { type: 'content_block_stop', index },
    {
      type: 'message_delta',
      delta: { stop_reason: stop ?? (call ? 'tool_use' : 'end_turn') },
      usage: { output_tokens: 20 },
    },
    { type: 'message_stop' },
  ]);
}
