--- `:KernelLens time` and `:KernelLens tune`: a window that fills while a kernel runs.
local view = require('kernel-lens.view')

local M = {}

M.TIME, M.TUNE = 'kernel-lens.time', 'kernel-lens.tune'

local MOST_BARS = 12
local BAR_WIDTH = 30

---@class kernel_lens.TuningRow
---@field label string
---@field timeMs? number

---@class kernel_lens.TuningView
---@field title string
---@field done integer
---@field total integer
---@field rows kernel_lens.TuningRow[]
---@field text string
---@field winner? { label: string, values: string[][] }

---@class kernel_lens.Run
---@field id integer
---@field client vim.lsp.Client
---@field uri string
---@field view kernel_lens.TuningView
---@field request? integer It is set while the run goes on.
---@field buffer? integer

---@type kernel_lens.Run?
local latest

---@param rows kernel_lens.TuningRow[]
---@return string[]
local function chart(rows)
  local timed = vim.tbl_filter(function(row)
    return type(row.timeMs) == 'number' and row.timeMs > 0
  end, rows)
  table.sort(timed, function(one, other)
    return one.timeMs < other.timeMs
  end)
  timed = vim.list_slice(timed, 1, #timed > 1 and MOST_BARS or 0)
  return vim.tbl_map(function(row)
    local width = math.ceil(BAR_WIDTH * row.timeMs / timed[#timed].timeMs)
    local bar = ('█'):rep(width) .. (' '):rep(BAR_WIDTH - width)
    return ('%s %9.4g ms  %s'):format(bar, row.timeMs, row.label)
  end, timed)
end

---@param run kernel_lens.Run
---@param state string
local function show(run, state)
  local shown = run.view
  local keys = run.request and 'c cancels' or 'q closes'
  if not run.request and type(shown.winner) == 'table' then
    keys = ('a applies %s, %s'):format(shown.winner.label, keys)
  end
  local lines =
    { ('%s: %d of %d, %s (%s)'):format(shown.title, shown.done, shown.total, state, keys) }
  vim.list_extend(lines, vim.split(vim.trim(shown.text) .. '\n', '\n'))
  -- A run whose window was closed must not open it again.
  if not run.buffer or vim.fn.bufwinid(run.buffer) ~= -1 then
    run.buffer = view.show('times', vim.list_extend(lines, chart(shown.rows)))
  end
end

---@param run kernel_lens.Run?
local function cancel(run)
  if run and run.request then
    run.client:cancel_request(run.request)
    run.request = nil
    vim.schedule(function()
      if run == latest then
        show(run, 'cancelled')
      end
    end)
  end
end

---@param failure lsp.ResponseError?
local function explain(failure)
  if failure then
    vim.notify(failure.message, vim.log.levels.WARN)
  end
end

---@param run kernel_lens.Run
local function apply_fastest(run)
  local winner = run.view.winner
  if not run.request and type(winner) == 'table' then
    local arguments = { { uri = run.uri, values = winner.values } }
    local parameters = { command = 'kernel-lens.applyFastest', arguments = arguments }
    run.client:request('workspace/executeCommand', parameters, explain)
  end
end

--- A new run ends the one before, as two would spoil each other's times.
---@param client vim.lsp.Client
---@param command string
---@param place { uri: string, line: integer }
function M.run(client, command, place)
  cancel(latest)
  local empty = { title = 'Starting', done = 0, total = 0, rows = {}, text = '' }
  ---@type kernel_lens.Run
  local run = { id = latest and latest.id + 1 or 1, client = client, uri = place.uri, view = empty }
  latest = run
  local arguments = { { uri = place.uri, line = place.line, run = run.id } }
  local parameters = { command = command, arguments = arguments }
  local _, request = client:request('workspace/executeCommand', parameters, function(failure, last)
    if not run.request then
      return
    end
    run.request = nil
    if failure then
      vim.api.nvim_buf_delete(assert(run.buffer), {})
      explain(failure)
    else
      run.view = last
      show(run, 'finished')
    end
  end)
  run.request = request
  show(run, 'running')
  local function stop()
    cancel(run)
  end
  vim.keymap.set('n', 'c', stop, { buffer = run.buffer, nowait = true })
  vim.keymap.set('n', 'a', function()
    apply_fastest(run)
  end, { buffer = run.buffer, nowait = true })
  vim.api.nvim_create_autocmd('BufWipeout', { buffer = run.buffer, callback = stop })
end

--- Handles `kernelLens/tuning`.
---@param received { run: integer, view: kernel_lens.TuningView }
function M.receive(_, received)
  if latest and latest.request and latest.id == received.run then
    latest.view = received.view
    show(latest, 'running')
  end
end

--- Handles the commands of the code actions.
---@param command lsp.Command
---@param context { client_id: integer }
function M.on_action(command, context)
  local place = assert(command.arguments)[1] --[[@as { uri: string, line: integer }]]
  M.run(assert(vim.lsp.get_client_by_id(context.client_id)), command.command, place)
end

return M
