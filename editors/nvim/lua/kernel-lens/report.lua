--- Draws the report in text: a loop's ports as a heat map, a kernel's occupancy as bars.
local view = require('kernel-lens.view')

local M = {}

---@class kernel_lens.PortTable
---@field ports { name: string, total: number, busiest: boolean }[]
---@field rows { line: integer, text: string, cycles: number[], note: string }[]
---@field otherPorts { name: string, total: number }[]
---@field leftOut integer

---@class kernel_lens.LoopReport
---@field title string
---@field summary string
---@field bounds { name: string, cycles: number, limits: boolean }[]
---@field lead? string|vim.NIL It is also the first of the notes.
---@field notes string[]
---@field table kernel_lens.PortTable
---@field timeline string[]

---@class kernel_lens.KernelReport
---@field title string
---@field summary string
---@field lead? string|vim.NIL It is also the first of the notes.
---@field notes string[]
---@field registerName string
---@field occupancyUnit string
---@field registers? integer
---@field steps { registers: integer, occupancy: integer }[]

---@class kernel_lens.ProfileReport
---@field title string
---@field notes string[]
---@field rows { line: integer, text: string, summary: string, overTime: number[] }[]

--- Pieces of text, each with its highlight group if it has one.
---@alias kernel_lens.Line { [1]: string, [2]: string? }[]

local BAR_WIDTH = 32
local NOTE_WIDTH = 78
--- An instruction is cut so that the heat map fits this many columns, but no shorter than the least.
local TABLE_WIDTH = 84
local LEAST_INSTRUCTION_WIDTH = 20

--- From a small share to all.
local LEVELS = { '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█' }

--- From cool to hot.
local HEAT = {
  dark = { '#43301f', '#66401c', '#8a4e17', '#ad5a10' },
  light = { '#fdebd9', '#fad3ad', '#f6b67a', '#f0984a' },
}

local namespace = vim.api.nvim_create_namespace('kernel-lens.report')

--- As the hints write it: 4.0, 0.33, 20.8.
---@param cycles number
---@return string
local function figure(cycles)
  return cycles >= 10 and ('%.1f'):format(cycles) or (('%.2f'):format(cycles):gsub('0$', ''))
end

---@param text string
---@param width integer
---@return string
local function pad(text, width)
  return text .. (' '):rep(width - vim.fn.strdisplaywidth(text))
end

---@param value number
---@param most number
---@param stands_out boolean
---@return { [1]: string, [2]: string }
local function bar(value, most, stands_out)
  local length = most > 0 and math.ceil(BAR_WIDTH * value / most) or 0
  return { ('■'):rep(length), stands_out and 'DiagnosticWarn' or 'DiagnosticInfo' }
end

---@param values number[]
---@return number
local function highest(values)
  return vim.iter(values):fold(0, math.max)
end

---@param items table[]
---@param key string
---@return any[]
local function column(items, key)
  return vim.tbl_map(function(item)
    return item[key]
  end, items)
end

---@param ports kernel_lens.PortTable
---@return kernel_lens.Line[]
local function heat_map(ports)
  local widths, ports_width = {}, 0
  for index, port in ipairs(ports.ports) do
    widths[index] = math.max(#port.name, 4) + 1
    ports_width = ports_width + widths[index]
  end
  local longest = highest(vim.tbl_map(vim.fn.strdisplaywidth, column(ports.rows, 'text')))
  local text_width = math.max(math.min(longest, TABLE_WIDTH - ports_width), LEAST_INSTRUCTION_WIDTH)
  ---@param number string
  ---@param text string
  ---@return kernel_lens.Line
  local function start(number, text)
    local fits = vim.fn.strdisplaywidth(text) <= text_width
    local cut = fits and text or vim.fn.strcharpart(text, 0, text_width - 1) .. '…'
    return { { pad(number, 6) .. pad(cut, text_width + 2) } }
  end
  ---@param line kernel_lens.Line
  ---@param values number[]
  ---@param hottest number
  ---@return kernel_lens.Line
  local function with_cells(line, values, hottest)
    for index, cycles in ipairs(values) do
      local is_idle = figure(cycles) == '0.0'
      local heat = is_idle and 'NonText'
        or 'KernelLensHeat' .. math.ceil(#HEAT.dark * cycles / hottest)
      table.insert(line, { pad(is_idle and '·' or figure(cycles), widths[index]), heat })
    end
    return line
  end

  local lines = { start('line', '') }
  for index, port in ipairs(ports.ports) do
    table.insert(lines[1], { pad(port.name, widths[index]), port.busiest and 'Title' or nil })
  end
  local hottest = highest(vim.tbl_map(highest, column(ports.rows, 'cycles')))
  for _, row in ipairs(ports.rows) do
    local line = with_cells(start(tostring(row.line + 1), row.text), row.cycles, hottest)
    table.insert(lines, vim.list_extend(line, { { ' ' .. row.note, 'Comment' } }))
  end
  local totals = column(ports.ports, 'total')
  local total = ports.leftOut > 0 and ('total, with %d more'):format(ports.leftOut) or 'total'
  table.insert(lines, with_cells(start('', total), totals, highest(totals)))
  local others = vim.tbl_map(function(port)
    return port.name .. ' ' .. figure(port.total)
  end, ports.otherPorts)
  if #others > 0 then
    table.insert(lines, { { 'Other ports: ' .. table.concat(others, ', '), 'Comment' } })
  end
  return lines
end

--- A wrapped list between blank lines.
---@param notes string[]
---@return kernel_lens.Line[]
local function note_lines(notes)
  local lines = { {} }
  for _, note in ipairs(notes) do
    local line = '-'
    for word in note:gmatch('%S+') do
      if #line + #word >= NOTE_WIDTH then
        table.insert(lines, { { line } })
        line = ' '
      end
      line = line .. ' ' .. word
    end
    table.insert(lines, { { line } })
  end
  return vim.list_extend(lines, { {} })
end

--- The summary, the title and the lead, which says what to do, and then the other notes.
---@param report kernel_lens.LoopReport|kernel_lens.KernelReport
---@return kernel_lens.Line[] head
---@return string[] others
local function head_and_notes(report)
  local leads = type(report.lead) == 'string' and 1 or 0
  local head = { { { report.summary, 'Title' } }, { { report.title, 'Comment' } } }
  vim.list_extend(head, leads > 0 and note_lines({ report.notes[1] }) or { {} })
  return head, vim.list_slice(report.notes, leads + 1)
end

---@param loop kernel_lens.LoopReport
---@return kernel_lens.Line[]
local function loop_lines(loop)
  local lines, notes = head_and_notes(loop)
  local width = highest(vim.tbl_map(string.len, column(loop.bounds, 'name'))) + 2
  local most = highest(column(loop.bounds, 'cycles'))
  for _, bound in ipairs(loop.bounds) do
    local label = pad(bound.name, width) .. pad(figure(bound.cycles), 6)
    table.insert(lines, { { label }, bar(bound.cycles, most, bound.limits) })
  end
  table.insert(lines, {})
  vim.list_extend(lines, heat_map(loop.table))
  table.insert(lines, {})
  for _, row in ipairs(loop.timeline) do
    table.insert(lines, { { row } })
  end
  return vim.list_extend(lines, note_lines(notes))
end

---@param kernel kernel_lens.KernelReport
---@return kernel_lens.Line[]
local function kernel_lines(kernel)
  local lines, notes = head_and_notes(kernel)
  local registers = kernel.registers
  if #kernel.steps == 0 or type(registers) ~= 'number' then
    return vim.list_extend(lines, { { { 'Occupancy is not known for this kernel.' } }, {} })
  end
  table.insert(lines, { { pad(kernel.registerName, 11) .. kernel.occupancyUnit } })
  local most, fewest = highest(column(kernel.steps, 'occupancy')), 0
  for _, step in ipairs(kernel.steps) do
    local is_here = fewest <= registers and registers <= step.registers
    table.insert(lines, {
      { pad(('%d-%d'):format(fewest, step.registers), 11) .. pad(tostring(step.occupancy), 4) },
      bar(step.occupancy, most, is_here),
      { is_here and (' now: %d'):format(registers) or '' },
    })
    fewest = step.registers + 1
  end
  return vim.list_extend(lines, note_lines(notes))
end

---@param profile kernel_lens.ProfileReport
---@return kernel_lens.Line[]
local function profile_lines(profile)
  local lines = { { { profile.title, 'Title' } }, {} }
  local width = highest(vim.tbl_map(string.len, column(profile.rows, 'summary'))) + 2
  if #profile.rows[1].overTime > 0 then
    table.insert(lines, { { pad('line', 6 + width) .. 'share over time', 'Comment' } })
  end
  for _, row in ipairs(profile.rows) do
    local levels = vim.tbl_map(function(share)
      return LEVELS[math.ceil(#LEVELS * math.min(share, 1))] or ' '
    end, row.overTime)
    table.insert(lines, {
      { pad(tostring(row.line + 1), 6) .. pad(row.summary, width) },
      { table.concat(levels), 'DiagnosticWarn' },
      { ' ' .. row.text },
    })
  end
  return vim.list_extend(lines, note_lines(profile.notes))
end

---@param lines kernel_lens.Line[]
local function draw(lines)
  for level, colour in ipairs(HEAT[vim.o.background]) do
    vim.api.nvim_set_hl(0, 'KernelLensHeat' .. level, { bg = colour, default = true })
  end
  ---@param line kernel_lens.Line
  ---@return string
  local function text(line)
    return table.concat(vim.tbl_map(unpack, line))
  end
  local buffer = view.show('report', vim.tbl_map(text, lines))
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for number, line in ipairs(lines) do
    local start = 0
    for _, piece in ipairs(line) do
      local highlight = { end_col = start + #piece[1], hl_group = piece[2] }
      vim.api.nvim_buf_set_extmark(buffer, namespace, number - 1, start, highlight)
      start = highlight.end_col
    end
  end
end

---@class kernel_lens.Report
---@field loop? kernel_lens.LoopReport
---@field kernels kernel_lens.KernelReport[]
---@field profile? kernel_lens.ProfileReport

---@param report kernel_lens.Report
function M.show(report)
  local lines = type(report.loop) == 'table' and loop_lines(report.loop) or {}
  for _, kernel in ipairs(report.kernels) do
    vim.list_extend(lines, kernel_lines(kernel))
  end
  if type(report.profile) == 'table' then
    lines = vim.list_extend(profile_lines(report.profile), lines)
  end
  local nothing = 'No loop or kernel to report on in this file yet.'
  if #lines == 0 and not view.is_open('report') then
    vim.notify(nothing)
  else
    draw(#lines > 0 and lines or { { { nothing } } })
  end
end

return M
