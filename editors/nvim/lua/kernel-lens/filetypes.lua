--- The file types that the server analyses.
local M = {}

M.analysed = vim.split('opencl cuda hip ptx asm nasm masm objdump c cpp rust fortran python', ' ')

--- Common Lisp shares `.cl`. It starts with a form, a comment or a reader macro, and C never does.
---@param _ string
---@param buffer? integer
---@return string
local function opencl_or_lisp(_, buffer)
  local lines = buffer and vim.api.nvim_buf_get_lines(buffer, 0, 100, false) or {}
  local start = vim.trim(table.concat(lines, '\n'))
  return (start:find('^[(;]') or start:find('^#[|+!.(-]')) and 'lisp' or 'opencl'
end

local extensions = {
  cl = opencl_or_lisp,
  ocl = 'opencl',
  opencl = 'opencl',
  clcpp = 'opencl',
  clh = 'opencl',
  -- Neovim has no syntax for HIP, and the server goes by the file's name.
  hip = 'cuda',
  ptx = 'ptx',
  sx = 'asm',
  amdgcn = 'asm',
  cod = 'masm',
  dis = 'objdump',
}

--- A plugin manager may call `setup` after the first files are open.
local function detect_open_files()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local extension = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ':e')
    local is_undecided = vim.list_contains({ '', 'lisp' }, vim.bo[buffer].filetype)
    if vim.api.nvim_buf_is_loaded(buffer) and extensions[extension] and is_undecided then
      vim.bo[buffer].filetype = vim.filetype.match({ buf = buffer }) or ''
    end
  end
end

---@param group integer
function M.setup(group)
  vim.filetype.add({ extension = extensions })
  if #vim.api.nvim_get_runtime_file('syntax/opencl.*', false) == 0 then
    local command = 'runtime! syntax/c.vim'
    vim.api.nvim_create_autocmd('Syntax', { group = group, pattern = 'opencl', command = command })
  end
  detect_open_files()
end

return M
