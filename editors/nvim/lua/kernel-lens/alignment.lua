--- Lines the hints up in a column, and tints the lines whose hint sums up a kernel or a loop.
local M = {}

--- Further right, hints would leave the window.
local LAST_COLUMN = 40
local SAMPLED_LINES = 1000

--- What a narrow window keeps free for the hints themselves.
local HINT_WIDTH = 40

local namespace = vim.api.nvim_create_namespace('kernel-lens.alignment')

--- Past nine lines in ten, in steps of 4 so that typing seldom moves it.
---@param buffer integer
---@return integer
local function hint_column(buffer)
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, SAMPLED_LINES, false)
  local widths = {}
  for _, line in ipairs(lines) do
    widths[#widths + 1] = line:find('%S') and vim.fn.strdisplaywidth(line) or nil
  end
  table.sort(widths)
  local usual = widths[math.floor(#widths * 0.9) + 1] or 0
  return math.min(4 * math.ceil((usual + 1) / 4), LAST_COLUMN)
end

--- The server gives a kind only to the hints that sum up a kernel or a loop.
---@param buffer integer
---@param first integer
---@param last integer
---@return table<integer, boolean>
local function headline_rows(buffer, first, last)
  local range =
    { start = { line = first, character = 0 }, ['end'] = { line = last, character = 0 } }
  local rows = {}
  for _, found in ipairs(vim.lsp.inlay_hint.get({ bufnr = buffer, range = range })) do
    local client = vim.lsp.get_client_by_id(found.client_id)
    if found.inlay_hint.kind and client and client.name == 'kernel-lens' then
      rows[found.inlay_hint.position.line] = true
    end
  end
  return rows
end

--- Makes room before the hints in and near the current window's view.
local function align_window()
  local buffer = vim.api.nvim_get_current_buf()
  local window = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local column = math.min(hint_column(buffer), window.width - window.textoff - HINT_WIDTH)
  local first, last =
    math.max(window.topline - 1 - window.height, 0), window.botline + window.height
  vim.api.nvim_buf_clear_namespace(buffer, namespace, first, last)
  local headlines = headline_rows(buffer, first, last)
  for offset, line in ipairs(vim.api.nvim_buf_get_lines(buffer, first, last, false)) do
    local room = column - vim.fn.strdisplaywidth(line)
    -- A headline gets no room, so that it stands out from the column and stays in view.
    if headlines[first + offset - 1] then
      local tint = { line_hl_group = 'KernelLensHeadline' }
      vim.api.nvim_buf_set_extmark(buffer, namespace, first + offset - 1, 0, tint)
    elseif room > 0 and line:find('%S') then
      -- Of inline texts at one place, the one with the lowest priority comes first.
      local spacer = { virt_text = { { (' '):rep(room) } }, virt_text_pos = 'inline', priority = 0 }
      vim.api.nvim_buf_set_extmark(buffer, namespace, first + offset - 1, #line, spacer)
    end
  end
end

---@param buffer integer
function M.update(buffer)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
    for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
      vim.api.nvim_win_call(window, align_window)
    end
  end
end

return M
